"""Our directives, pruning, and the text that a driver gets."""

import pytest

from gpudiag.checks.catalog import find_case
from gpudiag.errors import Unsupported
from gpudiag.running.attempt import Trial
from gpudiag.shader.assemble import assemble
from gpudiag.shader.dialects import gl_dialect, vulkan_dialect
from gpudiag.shader.glsl.directives import MOST_SHADER_BYTES, Expansion, ShaderError
from gpudiag.shader.library import SHIPPED, shipped_files
from tests.dialects import info_for

DESKTOP, ES = gl_dialect(False, 460, ()), gl_dialect(True, 310, ())
SNIPPETS = {
    "snippets/plain.glsl": "plain",
    "snippets/guard/bits.glsl": '#include "plain"\nbits',
    "snippets/guard/self.glsl": '#include "guard"\nself',
}


def expanded(source, **choices):
    expansion = Expansion({"main": source, **SNIPPETS}, choices)
    expansion.expand("main")
    return expansion


def words(source, **choices):
    return " ".join(line.text for line in expanded(source, **choices).lines).split()


def assembled(source, dialect=DESKTOP, stage="fragment", **choices):
    return assemble(SHIPPED.edited({"main": source}), "main", choices, dialect, stage)


NESTED = "#when a=x|y b!=z\none\n#when b=p\ntwo\n#otherwise\nthree\n#end\n#otherwise\nfour\n#end\nfive"


@pytest.mark.parametrize(
    ("a", "b", "kept"),
    [("x", "p", "one two five"), ("y", "q", "one three five"), ("x", "z", "four five"), ("w", "q", "four five")],
)
def test_conditions_nest(a, b, kept):
    assert words(NESTED, a=a, b=b) == kept.split()


def test_a_snippet_goes_in_once_in_its_chosen_variant():
    source = '#include "guard"\n#include "plain"\nmain'
    assert words(source, guard="bits") == ["plain", "bits", "main"]
    assert words(source, guard="self") == ["self", "plain", "main"]


def test_names_are_replaced_but_not_in_comments_or_dead_branches():
    assert words("$a ${a}4 // $gone\n/* $gone\n#end */\n#when a=no\n$gone\n#end", a="vec") == ["vec", "vec4"]


def test_the_drivers_own_directives_pass_through():
    assert words("#ifdef A\n#endif") == ["#ifdef", "A", "#endif"]


def test_each_line_knows_where_it_came_from_with_either_line_ending():
    source = '/* two\nlines */\n\n#include "plain"\nlast'
    for text in (source, source.replace("\n", "\r\n")):
        assert expanded(text).lines == [("plain", "snippets/plain.glsl", 1), ("last", "main", 5)]


@pytest.mark.parametrize(
    ("source", "line", "problem"),
    [
        ("ok\n#when a=x\nok", 2, "has no #end"),
        ("ok\n#end", 2, "no #when before it"),
        ("#when a\n#end", 1, "write a condition as"),
        ("#when\n#end", 1, "write a condition as"),
        ("\n\n$b", 3, "no axis or constant named 'b'"),
        ('#include "a"', 1, "no snippet 'a' with a variant 'x'"),
        pytest.param("x" * (MOST_SHADER_BYTES + 1), 1, "at most 1 MB", id="too large"),
    ],
)
def test_a_mistake_is_named_with_its_line(source, line, problem):
    with pytest.raises(ShaderError, match=problem) as raised:
        expanded(source, a="x")
    assert (raised.value.path, raised.value.line) == ("main", line)


FUNCTIONS = """
bool unused(float x) { return isnan(only_for_unused(x)); }
float only_for_unused(float x) {
    return x;
}
float inner(float x) { return x; }
float by_macro(float x) { return inner(x); }
#define CALL by_macro
void main() { CALL(1.0); }
"""


def test_functions_that_nothing_reaches_are_dropped():
    text = assembled(FUNCTIONS).module.text
    assert "unused" not in text and "isnan" not in text
    assert "float inner" in text and "float by_macro" in text


def test_a_broken_shader_keeps_all_its_text():
    assert "isnan" in assembled(FUNCTIONS + "void open() {").module.text


def test_a_shader_with_its_own_version_is_left_as_it_is():
    source = f"#version 300 es{FUNCTIONS}"
    assert assembled(source, ES).module.text == source


def test_only_the_preamble_differs_between_dialects():
    desktop, es = (assembled("void main() {}", dialect).module.text.splitlines() for dialect in (DESKTOP, ES))
    assert desktop == ["#version 460 core", "void main() {}"]
    assert es[:2] == ["#version 310 es", "precision highp float;"] and es[-1] == desktop[-1]


def test_a_need_enables_its_extension_or_skips_the_case():
    source, extension = "#needs pack16\nvoid main() {}", "GL_ARB_shading_language_packing"
    assert f"#extension {extension} : require" in assembled(source, gl_dialect(False, 410, (extension,))).module.text
    assert "#extension" not in assembled(source).module.text
    with pytest.raises(Unsupported, match="packHalf2x16"):
        assembled(source, gl_dialect(False, 410, ()))
    with pytest.raises(Unsupported, match="compute shaders"):
        assembled("void main() {}", gl_dialect(True, 300, ()), "compute")


def test_on_vulkan_uniforms_become_push_constants_on_the_same_lines():
    shader = assembled("uniform int a, b;\nuniform vec2 c;\nvoid main() {}", vulkan_dialect(()), "compute")
    assert "uniform PushConstants { int a; int b; vec2 c; };" in shader.module.text
    assert shader.origins[shader.module.text.splitlines().index("void main() {}")] == ("main", 3)


def test_a_remembered_shader_serves_only_the_choices_that_made_it():
    source = "#when a=x\nconst int k = $b;\n#end\nvoid main() {}"
    assert assembled(source, a="y", b="1") is assembled(source, a="y", b="2")
    assert "k = 1" in assembled(source, a="x", b="1").module.text
    assert "k = 2" in assembled(source, a="x", b="2").module.text


def test_a_shader_is_edited_only_if_a_file_in_it_differs():
    path = "snippets/nan_test/bits.glsl"

    def edited(text, variant):
        trial = Trial(find_case(f"nan.test:nan_test={variant}"), library=SHIPPED.edited({path: text}))
        return trial.prepare(info_for(ES)).shaders[0].edited

    assert edited(shipped_files()[path] + "\n", "bits")
    assert not edited(shipped_files()[path] + "\n", "builtin")
    assert not edited(shipped_files()[path], "bits")


def test_a_function_that_shares_its_line_with_an_unused_one_is_kept():
    source = "float spare() { return 0.0; } float used() { return 1.0; }\nvoid main() { used(); }\n"
    assert assembled(source).module.text.endswith(source)


def test_constants_cannot_blow_a_shader_up():
    with pytest.raises(ShaderError, match="constants may add at most 1 MB"):
        expanded("$a " * 300_000, a="x" * 4000)


def test_a_users_file_does_not_replace_the_preamble():
    library = SHIPPED.edited({"preamble.glsl": "#define MINE", "main": '#include "preamble.glsl"\nvoid main() {}'})
    assert assemble(library, "main", {}, DESKTOP, "fragment").module.text.startswith("#version 460 core\n#define MINE")


@pytest.mark.parametrize(
    ("source", "kept"),
    [
        ("#define A 1 /* one\ntwo */ + 2\nlast", [("#define A 1   + 2", 1), ("last", 3)]),
        ("/* one\ntwo */ #define A\nlast", [(" #define A", 2), ("last", 3)]),
        ("#define A /* one\ntwo */ \\\n1\nlast", [("#define A   \\", 1), ("1", 2), ("last", 4)]),
        ("#version 450\n// one \\\ntwo\nlast", [("#version 450", 1), ("last", 4)]),
        ("#version 330\n// one \\\nlast", [("#version 330", 1), ("last", 3)]),
        ("#version 450\n// \\xe5\\\nlast", [("#version 450", 1), ("last", 3)]),
    ],
)
def test_comments_end_where_a_compiler_ends_them(source, kept):
    assert [(line.text, line.number) for line in expanded(source).lines] == kept
