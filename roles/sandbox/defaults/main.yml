---
sandbox_dir: ""
sandbox_state: started
sandbox_bin_dir: ""
sandbox_all: false
