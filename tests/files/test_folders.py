"""Folders and archives of dumps."""

import gzip
import shutil
import tarfile
import zipfile

import pytest

import passes
from passes.files import limits
from tests.files.support import as_air, fixture


def proto(name):
    return f'graph {{\n  name: "{name}"\n  op {{ name: "a" type: "Data" }}\n}}\n'.encode()


def onnx(name):
    nodes = "".join(f'  node {{ name: "n{number}" op_type: "ge:Data" }}\n' for number in range(600))
    return f'ir_version: 6\ngraph {{\n{nodes}  name: "{name}"\n}}\n'.encode()


def fill(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def outline(path):
    return [
        (story.title, story.role, [dump.label for dump in story.stages]) for story in passes.stories(path)
    ]


COMPILE = {
    "ge_proto_00000000_graph_1_PreRunBegin.txt": proto("init"),
    "ge_proto_9_graph_11_PreRunBegin.txt": proto("net"),
    "ge_onnx_00000003_graph_11_PreRunBegin.pbtxt": onnx("net"),
    "ge_proto_10_graph_11_AfterInfershape.txt.gz": gzip.compress(proto("net")),
    "ge_proto_11_graph_11_AfterInfershape_Subgraph.txt": proto("body"),
    "ge_proto_12_graph_11_AIcore_OptimizeSubGraphBefore.txt": proto("partition0_rank1_new_sub_graph1"),
    "ge_onnx_13_graph_11_AIcore_OptimizeSubGraphAfter.pbtxt": onnx("partition0_rank1_new_sub_graph1"),
    "ge_proto_14_graph_11_AfterInfershape.txt": proto("net"),
    "ge_proto_15_graph_11_Build.txt": proto("net_11"),
    "ge_proto_16_graph_11_ExeGraphBeforeOptimize.txt": proto("net"),
    "ge_proto_17_graph_11_Between.txt": proto("net"),
    "ge_proto_18_graph_11_ExecuteGraphAfterSplit.txt": proto("net"),
    "ascgraph_00000_demo_AfterGraphPass_0.txt": fixture("ascgraph.txt"),
    "ge_onnx_00000_demo_AfterGraphPass.pbtxt": fixture("kernel_onnx.pbtxt"),
    "ge_readable_00000000_graph_1_PreRunBegin.txt": b'graph("init"):',
    "fusion_result.json": b'{"graph_fusion": {}}',
    "config.yaml": b"name: run",
    "__MACOSX/._ge_proto_9_graph_11_PreRunBegin.txt": b"\0\5",
}
STORIES = [
    ("net (graph 11)", "graph", ["PreRunBegin", "AfterInfershape", "AfterInfershape (2)", "Build"]),
    ("init (graph 1)", "graph", ["PreRunBegin"]),
    ("body (graph 11)", "subgraph", ["AfterInfershape_Subgraph"]),
    (
        "partition0_rank1_new_sub_graph1 (graph 11)",
        "partition",
        ["AIcore_OptimizeSubGraphBefore", "AIcore_OptimizeSubGraphAfter"],
    ),
    (
        "net (graph 11), at run time",
        "run time",
        ["ExeGraphBeforeOptimize", "Between", "ExecuteGraphAfterSplit"],
    ),
    ("demo", "kernel", ["AfterGraphPass"]),
]


@pytest.mark.parametrize("packing", [None, "zip", "gztar", "tar"])
def test_a_compile_is_sorted_into_stories(tmp_path, packing):
    path = fill(tmp_path / "dumps/pid_7_deviceid_0", COMPILE).parent
    if packing:
        path = shutil.move(shutil.make_archive(tmp_path / "packed", packing, path), tmp_path / "renamed")
    assert outline(path) == STORIES
    assert [dump.load().name for dump in passes.stories(path)[0].stages] == ["net", "net", "net", "net_11"]


def test_older_names_lack_the_graph_id(tmp_path):
    names = {
        "ge_proto_00001_PreRunBegin.txt": proto("net"),
        "ge_proto_00002_Build.txt": proto("net_0"),
        "ge_onnx_00002_graph_0_Build.pbtxt": onnx("net_0"),
    }
    assert outline(fill(tmp_path, names)) == [("net", "graph", ["PreRunBegin", "Build"])]


def test_processes_torchair_and_renamed_files(tmp_path):
    names = {
        "a/dynamo_optimized_graph_0_rank_0_pid_5_ts_2.txt": b'name: "graph_1" op { }',
        "a/dynamo_original_graph_0_rank_0_pid_5_ts_1.txt": b'name: "graph_1" op { }',
        "b/10 last.json": b'{"nodes": []}',
        "b/9 first.json": b'{"nodes": []}',
        "b/model.air": as_air(proto("net")),
    }
    assert outline(fill(tmp_path, names)) == [
        ("a/TorchAir (graph 0 rank 0 pid 5)", "graph", ["original", "optimized"]),
        ("b/unnamed graph", "graph", ["9 first", "10 last"]),
        ("b/model", "graph", ["model"]),
    ]


def test_a_bad_file_is_flagged_and_the_rest_open(tmp_path):
    names = {"ge_proto_1_A.txt": proto("net"), "ge_proto_2_B.txt": b"", "ge_proto_3_C.txt": proto("net")[:-4]}
    ((good, empty, cut),) = [story.stages for story in passes.stories(fill(tmp_path, names))]
    assert (len(good.load()), good.problem, empty.problem) == (1, "", "The file is empty.")
    with pytest.raises(passes.Error, match=r"ge_proto_3_C\.txt: Line 3: .* cut off"):
        cut.load()


def test_one_file_is_a_story(tmp_path):
    ((dump,),) = [story.stages for story in passes.stories(fill(tmp_path, {"a": as_air(proto("net"))}) / "a")]
    assert dump.load().name == "net"


def assert_refused(path, message):
    dumps = [dump for story in passes.stories(path) for dump in story.stages]
    assert dumps
    for dump in dumps:
        assert message in dump.problem
        with pytest.raises(passes.Error, match=message):
            dump.load()


def test_links_cannot_lead_out_of_the_folder(tmp_path):
    fill(tmp_path, {"outside/ge_proto_1_A.txt": proto("secret"), "dumps/notes": b""})
    (tmp_path / "dumps/ge_proto_1_A.txt").symlink_to(tmp_path / "outside/ge_proto_1_A.txt")
    (tmp_path / "dumps/more").symlink_to(tmp_path / "outside")
    assert_refused(tmp_path / "dumps", "leads out of the folder")


def test_members_cannot_lead_out_of_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../ge_proto_1_A.txt", proto("net"))
    assert_refused(tmp_path / "a.zip", "leads out of the archive")
    link = tarfile.TarInfo("ge_proto_1_A.txt")
    link.type, link.linkname = tarfile.SYMTYPE, str(fill(tmp_path, {"secret": proto("net")}) / "secret")
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.addfile(link)
    assert_refused(tmp_path / "a.tar.gz", "This is a link")


@pytest.mark.parametrize("packing", ["zip", "gztar"])
@pytest.mark.parametrize("limit", ["MAX_ARCHIVE_BYTES", "MAX_FILES"])
def test_archive_limits(tmp_path, monkeypatch, packing, limit):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(passes.Error, match="More than 5"):
        passes.stories(shutil.make_archive(tmp_path / "a", packing, fill(tmp_path / "dumps", COMPILE)))


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"a.log": b"log", "b.log": b"log"}, "no graph files here"),
        ({"ge_readable_1_A.txt": b'graph("g"):', "b.log": b""}, "readable dump"),
    ],
)
def test_a_folder_without_graphs_is_explained(tmp_path, names, message):
    with pytest.raises(passes.Error, match=message):
        passes.stories(fill(tmp_path, names))
