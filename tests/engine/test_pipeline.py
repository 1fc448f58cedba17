import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import passes
from passes import Pipeline
from passes._support.errors import PipelineError
from tests.support.toy_passes import KNOWN, DropIdentity, FoldNegs, Tag


def parse(text):
    return passes.parse_pipeline(text, "operator", known=KNOWN)


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("", ""),
        (" fold-negs ,\n drop-identity, ", "fold-negs,drop-identity"),
        ("FoldNegsPass,FOLD_NEGS,foldnegs", "fold-negs,fold-negs,fold-negs"),
        ("IdentityRemovalPass", "drop-identity"),
        ("fold-negs{}", "fold-negs"),
        ("fold-negs { enabled = OFF corrected=false }", "fold-negs{enabled=false}"),
        ("fold-negs{at=block/conv:0(a)}", "fold-negs{at=block/conv:0(a)}"),
        ('fold-negs{at="a b,{c}"}', 'fold-negs{at="a b,{c}"}'),
        ('fold-negs{at="plain"}', "fold-negs{at=plain}"),
        ("tag{sizes=8, -1 ,3 text=a}", "tag{text=a sizes=8,-1,3}"),
        ("tag{sizes= text=a}", "tag{text=a sizes=}"),
        ("tag{text=a dry-run=yes scale=2 limit=0}", "tag{text=a scale=2.0 dry_run=true limit=0}"),
        ("( fold-negs{at=a} , drop-identity ),fold-negs", "(fold-negs{at=a},drop-identity),fold-negs"),
        ("(fold-negs)", "fold-negs"),
        ("tidy", "drop-identity,fold-negs"),
        ("(tidy)", "(drop-identity,fold-negs)"),
        ("Tidy{corrected=true}", "drop-identity{corrected=true},fold-negs{corrected=true}"),
    ],
)
def test_text_is_read_and_printed_in_one_form(text, canonical):
    assert str(parse(text)) == canonical
    assert parse(canonical) == parse(text)


def test_options_become_typed_fields():
    assert parse("tag{text=1 sizes=2 words=a,b},(fold-negs{at=7},drop-identity)").groups == (
        (Tag(text="1", sizes=(2,), words=("a", "b")),),
        (FoldNegs(at="7"), DropIdentity()),
    )


WORDS = st.text('ab=,{}()"\\ \n\té-', max_size=6) | st.text(max_size=4)
TAGS = st.builds(
    Tag,
    text=WORDS,
    words=st.lists(WORDS, max_size=3).map(tuple),
    sizes=st.lists(st.integers(), max_size=2).map(tuple),
    scale=st.floats(0, 1e30),
    enabled=st.booleans(),
)
NODE_PASSES = st.lists(st.builds(FoldNegs, at=st.none() | WORDS), min_size=1, max_size=2).map(tuple)


@settings(max_examples=300)
@given(st.lists(st.tuples(TAGS) | NODE_PASSES, max_size=2))
def test_any_pipeline_reads_back(groups):
    pipeline = Pipeline(tuple(groups))
    assert parse(str(pipeline)) == pipeline


@pytest.mark.parametrize("word", ["a=b", "=", "a="])
def test_a_value_that_looks_like_an_option_reads_back(word):
    pipeline = Pipeline(((Tag(text=word, words=(word, word)),),))
    assert parse(str(pipeline)) == pipeline


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("tidy, fold-neg", 7, "There is no pass 'fold-neg'. Did you mean 'fold-negs'?"),
        ("tidi", 1, "There is no pass 'tidi'. Did you mean 'tidy'?"),
        ("zzz", 1, "There is no pass 'zzz'."),
        (
            "unroll",
            1,
            "unroll works on kernel graphs, and this is an operator graph. kernels(unroll) runs it in "
            "each nested kernel.",
        ),
        ("tidy tidy", 6, "Expected a comma, but found 'tidy'."),
        ("tidy,,tidy", 6, "Expected the name of a pass, but found ',tidy'."),
        ("tidy)", 5, "Expected a comma, but found ')'."),
        ("(tidy", 6, "Expected a comma or ')', but the text ends."),
        ("()", 2, "Expected the name of a pass, but found ')'."),
        ("((tidy))", 2, "Expected the name of a pass, but found '(tidy))'."),
        ("(tidy,tag{text=a})", 7, "tag is not a node pass, so it cannot share a walk."),
        ("tidy{at=a}", 6, "A preset takes only enabled and corrected, not 'at'."),
        ("tag,tidy", 1, "tag needs the option text (any text)."),
        ("tidy,tidy{enabled=maybe}", 11, "The option enabled takes true or false, not 'maybe'."),
        ("tag{text=a", 11, "Expected an option or '}', but the text ends."),
        ("tag{text}", 9, "Expected '=' and a value after text, but found '}'."),
        ("tag{text=a,}", 12, "Expected a value, but found '}'."),
        ('tag{text="a}', 10, "Expected a value, but found '\"a}'."),
        (r'tag{text="a\q"}', 10, r'"a\q" has a backslash that escapes nothing; write it twice.'),
        ("tag{text=a text=b}", 12, "The option text is given twice."),
        ("tag{dry_run=1 dry-run=0}", 15, "The option dry-run is given twice."),
        ("tag{text=a,scale=2}", 12, "Options are separated by spaces, not commas."),
        ("tag{text=a sizs=1}", 12, "tag has no option 'sizs'. Did you mean 'sizes'?"),
        ("fold-negs{zzz=1}", 11, "fold-negs has no option 'zzz'. It has: enabled, corrected, at."),
        ("tag{text=a,b}", 5, "The option text takes one value, not 2."),
        ("tag{text=}", 5, "The option text takes one value, not 0."),
        ("tag{text=a sizes=1,x}", 12, "The option sizes takes a whole number, not 'x'."),
        ("tag{text=a scale=big}", 12, "The option scale takes a number, not 'big'."),
        ("tag{text=a scale=-1}", 1, "tag: scale cannot be negative"),
    ],
)
def test_an_error_gives_its_column_and_cause(text, column, cause):
    with pytest.raises(PipelineError) as caught:
        parse(text)
    assert str(caught.value) == f"Pipeline, column {column}: {cause}"


PIECES = ["tag", "tidy", "fold-negs", "text", "at", "sizes", *'{}(),=" \\1\n']


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_any_text_gives_a_pipeline_or_a_placed_error(text):
    try:
        pipeline = parse(text)
    except PipelineError as error:
        assert str(error).startswith("Pipeline, column ")
    else:
        assert parse(str(pipeline)) == pipeline


@pytest.mark.parametrize("preset", passes.registry().presets, ids=lambda preset: preset.name)
def test_every_built_in_preset_reads(preset):
    assert passes.parse_pipeline(preset.name, preset.level) == passes.parse_pipeline(
        preset.pipeline, preset.level
    )


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("infer-shape \r\n cse\n", "infer-shape,cse"),
        ("infer-shape\n,cse", "infer-shape,cse"),
        ("infer-shape\N{FULLWIDTH COMMA}cse", "infer-shape,cse"),
        ("set-input-shape{shape=[1, -1] input=x}", "set-input-shape{input=x shape=1,-1}"),
        ("set-input-shape{input=x shape=(7,)}", "set-input-shape{input=x shape=7}"),
        ('set-input-shape{input="[7]" shape=[7]}', 'set-input-shape{input="[7]" shape=7}'),
    ],
)
def test_text_as_people_type_or_paste_it(typed, plain):
    parsed = passes.parse_pipeline(typed, "operator")
    assert (
        parsed == passes.parse_pipeline(plain, "operator") == passes.parse_pipeline(str(parsed), "operator")
    )
