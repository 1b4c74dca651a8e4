import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.activity import read_activity
from ansible_collections.headroom.k8s.plugins.module_utils._model.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "activity.csv").write_bytes(text.encode())
        return read_activity(tmp_path / "activity.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "tenant,requests\nred,1234.5\n=1+1,2000\n",
        "\ufeffMessages in March\r\n\r\nTenant;Messages\r\nred;1.234,5\r\n;\r\n=1+1;2.000\r\n",
        'tenant,note,activity\nred,,"1,234.5"\n=1+1,new,"2,000"\nTotal,,"3,234.5"\n',
        "tenant,remarks,hits\nred,see 2,1234.5\n=1+1,,2000",
        "value\ttenant\n1 000\t red\n234.5\tred\n2e3\t=1+1",
    ],
)
def test_a_file_as_people_save_it_reads_the_same(read, text):
    assert read(text) == {"red": 1234.5, "=1+1": 2000}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tenant,n\nred,1\nblue,-2", "'blue' is negative"),
        ("tenant,n\nred,1\nblue,NaN", "'blue' is NaN"),
        ("tenant,n\nred,1\nblue,", "'blue' is '', which is not a number"),
        ("tenant,n\nred,0\nblue,0", "zero for every tenant"),
        ("tenant,n\n", "no tenants"),
        ("tenant,n\n,5", "has no tenant"),
        ("tenant;n\nred;1.234\nblue;5", "'1.234', the mark may be decimal or group thousands"),
        ("tenant;n\nred;1.5\nblue;2,5", "mixes decimal dots and decimal commas"),
        ("tenant,n\nred,1,234", "line 2: the row has more cells"),
        ("tenant,a,b\nred,1,2", "one named `activity`"),
        ("tenant,n\nred,1\ntotal,7", "looks like a total"),
        ("red,1\nblue,2", "no header row"),
    ],
)
def test_what_cannot_split_a_cost_is_refused_by_name(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
