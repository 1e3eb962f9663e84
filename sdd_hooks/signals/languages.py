"""How tests, assertions and the marks that switch a check off are written in each language.

`test`, `assertion`, `skip` and `allowance` are matched against code, in which comments and the
insides of strings are blank. `directive` is matched against comments.
"""

from sdd_hooks.model.quick_typing import NamedTuple


class Language(NamedTuple):
    endings: str
    comment: str
    string: str
    test: str
    assertion: str
    hints: str  # each of the three marks below holds one of these words, in whatever case
    skip: str
    directive: str
    allowance: str = ""  # what silences a check in code, and not in a comment
    function: str = ""  # what heads one. If no word does, any line that heads no other block
    is_indented: bool = False  # its indents have a meaning
    inline_tests: str = ""  # where the tests begin in a file that has the code too


# Each of these ends with its line, or the file, if nothing closes it: so reading stays linear.
_DOUBLE = r'"(?:\\.|[^"\\\n])*+"?'
_SINGLE = r"'(?:\\.|[^'\\\n])*+'?"
_CHARACTER = r"'(?:\\.[^'\n]{0,8}|[^'\\\n])'"
_TRIPLE = r'"""(?s:\\.|.)*?(?:"""|\Z)|' + r"'''(?s:\\.|.)*?(?:'''|\Z)"
_QUOTES = f"{_TRIPLE}|{_DOUBLE}|{_SINGLE}"
_SLASHES = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
_HASH = r"#.*"
_LINE = r"^[ \t]*+"
_CALL = r"(?<![\w.$])"  # of a function, and not of some object's method

LANGUAGES = (
    Language(
        "py",
        _HASH,
        _QUOTES,
        test=_LINE + r"(?:async +)?def +test\w*",
        assertion=r"\b(?:assert\w*|raises|warns)\b|\b(?:self|pytest)\.fail\(",
        hints="skip xfail expectedfailure __test__ ignore noqa nosec disable pragma pyre- no_type",
        skip=r"\b(?:mark|pytest)\.(?:skip|skipif|xfail|importorskip)\b|\bskipTest\(|\bSkipTest\b"
        r"|@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b"
        r"|\b__test__ *= *False|\bcollect_ignore\w*|\bpytest_ignore_collect\b",
        directive=r"\b(?:noqa|NOQA|nosec)\b(?:: ?[A-Z\d, ]+)?"
        r"|\b(?:type|pyright|ty|mypy): ?ignore\S*"
        r"|\b(?:pylint|mypy): ?(?:disable|skip-file)\S*|\bpragma:? no ?(?:cover|branch)"
        r"|\bpyre-(?:ignore|fixme)",
        allowance=r"@(?:typing\.)?no_type_check\b",
        function=r"\bdef ",
        is_indented=True,
    ),
    Language(
        "js jsx mjs cjs ts tsx mts cts vue svelte astro",
        _SLASHES + r"|<!--(?s:.*?)(?:-->|\Z)",
        rf"{_DOUBLE}|{_SINGLE}|`(?s:\\.|[^`\\])*+`?"
        r"|(?:(?<=[(=,:!])|(?<=[(=,:&|] ))/(?:\\.|\[[^]\n]{0,200}+]|[^/\\\n]){1,200}+/",
        test=rf"{_CALL}(?:[xf]?(?:it|test)|specify|Deno\.test|t\.test)(?:\.(?:skip|only|each|for"
        r"|concurrent|todo|fail\w*|fixme|ignore|skipIf|runIf|serial))*+ *[(`]",
        assertion=r"\b(?:expect\w*|assert\w*)(?:\.\w+){0,3} *[(<]|\.should\b"
        r"|\bt\.(?:is|not|ok|notOk|true|false|same|\w*[eE]quals?|throws\w*|match)\(",
        hints="skip only todo fixme .fail ignore runif xit xtest xdescribe xcontext"
        " fit fdescribe disable @ts-",
        skip=rf"{_CALL}(?:(?:it|test|describe|suite|context|specify|Deno\.test|t|this|ctx)"
        r"(?:\.\w+(?:\(.{0,80}\))?)?\.(?:skip|only|todo|fixme|fail(?:s|ing)|ignore|skipIf|runIf)\b"
        r"|(?:x(?:it|test|describe|context)|fit|fdescribe)(?:\.each)?\(|test\.fail\()"
        r"""|(?:(?<=\{)|(?<=\{ )|(?<=  )|(?<=, ))(?:skip|only|ignore|todo): *true\b"""
        r"""|(?<=["'`], \{) ?(?:skip|todo): *["'`]""",
        directive=r"\b(?:eslint|oxlint|tslint|stylelint)[-:]disable[-\w/@, ]*|\bbiome-ignore"
        r"|@ts-(?:ignore|expect-error|nocheck)|\bdeno-lint-ignore|\b(?:istanbul|c8|v8) ignore",
    ),
    Language(
        "go",
        _SLASHES,
        rf"{_DOUBLE}|{_CHARACTER}|`[^`]*+`?",
        test=r"^func +(?:\([^()]*\) *)?(?:Test|Fuzz|Example)(?![a-z])\w*|\bt\.Run\(|\bIt\(",
        assertion=r"\bt\.(?:Error|Fatal|Fail)\w*\(|\b(?:assert|require)\w*(?:\.\w+)?\(|\bExpect\(",
        hints="skip it( describe( context( nolint ignore nosec",
        skip=r"(?:\b[tbf]|\.T\(\))\.Skip(?:f|Now)?\(|\b[XPF](?:It|Describe|Context)\(",
        directive=r"//\s?nolint\S*|\blint:(?:file-)?ignore|#nosec|\bgo:build ignore",
        function=r"\bfunc\b",
    ),
    Language(
        "rs",
        _SLASHES,
        rf'r#"(?s:.*?)(?:"#|\Z)|"(?s:\\.|[^"\\])*+"?|{_CHARACTER}',
        test=r"#\[(?:\w+::)?(?:test|rstest|test_case|wasm_bindgen_test)\b",
        assertion=r"\b(?:prop_)?assert\w*!|#\[should_panic",
        hints="ignore lcov_excl [allow( [expect(",
        skip=r"#\[(?:ignore\b|cfg_attr\(.{0,200}\bignore\b)",
        directive=r"\bLCOV_EXCL",
        allowance=r"#!?\[(?:allow|expect)\([\w:, ]*",
        function=r"\bfn ",
        inline_tests=r"^#\[(?:cfg\(test\)\]\s*(?:#\[.*\s*)*(?:pub )?mod \w+ *\{|test\])",
    ),
    Language(
        "java kt kts scala groovy",
        _SLASHES,
        _QUOTES,
        test=r"@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b"
        rf"|{_CALL}(?:test|it)\( *\"",
        assertion=rf"\b(?:assert\w*|verify\w*|andExpect|should[A-Z]\w*)\b|{_CALL}fail\(",
        hints="abled ignore assume nopmd nosonar checkstyle noinspection disable suppress nowarn",
        skip=r"@(?:[\w.]+\.)?(?:Disabled\w*|Enabled(?:If|On|For)\w*|Ignore\w*)\b"
        r"|\benabled *= *false|\bassume(?:True|False|That)\(",
        directive=r"\bNOPMD|\bNOSONAR|\bCHECKSTYLE[:.]? ?OFF|\bnoinspection|\bktlint-disable",
        allowance=r"@(?:file:)?Suppress\w*|@nowarn\b",
    ),
    Language(
        "cs fs vb",
        _SLASHES,
        rf'{_TRIPLE}|@"(?:""|[^"])*+"?|{_DOUBLE}|{_CHARACTER}',
        test=r"[\[<](?:\w*Fact|\w*Theory|Test|TestCase|\w*TestMethod)\b(?= *[\]>(,])",
        assertion=r"\b\w*Assert\w*[.(]|\.Should\w*[(<]|\.Verify\w*\(",
        hints="skip ignore explicit inconclusive disable nosonar nowarn suppress excludefrom",
        skip=r"\bSkip *= *[\"\w]|[\[<,] ?(?:Ignore|Explicit)\b(?= *[\]>(])"
        r"|\bAssert\.(?:Ignore|Inconclusive|Skip\w*)\(|\bSkip\.If\w*\(",
        directive=r"\bReSharper disable|\bNOSONAR",
        allowance=r"#pragma warning disable.*|#nullable disable|#nowarn|\bSuppressMessage\b"
        r"|\bExcludeFromCodeCoverage\b",
    ),
    Language(
        "rb",
        r"#(?!\{).*|^=begin(?s:.*?)(?:^=end|\Z)",
        f"{_DOUBLE}|{_SINGLE}",
        test=_LINE + r"""(?:def +test_|[xf]?(?:it|specify|scenario|test)\b *(?:[("'{]|do\b))""",
        assertion=r"\b(?:assert\w*|refute\w*|is_expected)\b|\bexpect *[({]"
        r"|\.(?:must_|wont_|should)",
        hints="skip pending focus xit fit describe context specify scenario disable"
        " todo nocov ignore",
        skip=_LINE + r"(?:skip|pending|[xf](?:it|describe|context|specify|scenario))\b(?! *[=.:])"
        r"""|(?<=["']), *(?::(?:skip|pending|focus)\b|(?:skip|pending|focus): )""",
        directive=r"\b(?:rubocop|standard): ?(?:disable|todo)[\w/, ]*|:nocov:|\btyped: ignore",
        function=r"\bdef ",
    ),
    Language(
        "ex exs",
        r"#(?!\{).*",
        _QUOTES,
        test=_LINE + r"(?:test|property|doctest)[ (]",
        assertion=r"\b(?:assert|refute)\w*",
        hints="skip pending disable ignore dialyzer",
        skip=r"@(?:module|describe)?tag +(?::skip|skip:|:pending)",
        directive=r"\bcredo:disable\S*|\bcoveralls-ignore",
        allowance=r"@dialyzer\b",
        function=r"\bdefp? ",
    ),
    Language(
        "c cc cpp cxx h hh hpp",
        _SLASHES,
        f"{_DOUBLE}|{_CHARACTER}",
        test=_LINE + r"(?:(?:TYPED_)?TEST(?:_[FP]|_CASE\w*)?|SCENARIO|BOOST_\w+_TEST_CASE) *\(",
        assertion=r"\b(?:(?:TEST_|BOOST_)?(?:ASSERT|EXPECT|REQUIRE|CHECK)\w*|assert) *\(",
        hints="disable skip ignore nolint suppress lcov_excl",
        skip=r"\bDISABLED_\w+|\b(?:GTEST_SKIP|SKIP|TEST_IGNORE\w*|doctest::skip) *\(",
        directive=r"\bNOLINT\w*|\bcppcheck-suppress|\bLCOV_EXCL",
        allowance=r"#\s*pragma +(?:\w+ diagnostic ignored|warning *\( *disable)",
    ),
    Language(
        "php",
        _SLASHES + r"|#(?!\[).*",
        f"{_DOUBLE}|{_SINGLE}",
        test=rf"\bfunction +test\w*|#\[Test\]|{_LINE}(?:it|test)\(",
        assertion=r"\b(?:assert|expect)\w*\(",
        hints="marktest skip only todo ignore suppress disable",
        skip=r"\bmarkTest(?:Skipped|Incomplete)\(|\)\s*->(?:skip|only|todo)\(",
        directive=r"@phpstan-ignore\S*|@psalm-suppress|\bphpcs:(?:ignore|disable)"
        r"|@codeCoverageIgnore",
        function=r"\bfunction\b",
    ),
    Language(
        "dart",
        _SLASHES,
        _QUOTES,
        test=rf"{_CALL}(?:test|testWidgets|blocTest)[(<]",
        assertion=r"\b(?:expect\w*|verify\w*)\(",
        hints="skip solo ignore",
        skip=r"""\b(?:skip|solo): *(?:true|["'])|@Skip\b""",
        directive=r"// *(?:coverage:)?ignore(?:_for_file|-\w+)?\b:[\w, ]*|\bcoverage:ignore",
    ),
    Language(
        "sh bash bats",
        r"(?<![^\s;])#.*",
        f"{_DOUBLE}|{_SINGLE}",
        test=_LINE + r"(?:@test\b|(?:function +)?test\w+ *\(\))",
        assertion=_LINE + r"(?:\[\[? |assert\w*|refute\w*)",
        hints="skip disable",
        skip=_LINE + r"skip\b(?!=)",
        directive=r"\bshellcheck disable\S*",
        function=r"\(\) *\{|\bfunction ",
    ),
    Language(  # ctest's tests are named in the build files
        "cmake",
        _HASH,
        _DOUBLE,
        test=r"\b(?i:add_test|gtest_discover_tests|catch_discover_tests) *\(",
        assertion=r"\bPASS_REGULAR_EXPRESSION\b",
        hints="disable will_fail",
        skip=r"\b(?:DISABLED|WILL_FAIL) +(?i:true|on|yes|1)\b",
        directive=r"\bcmake-lint: disable",
        function=r"\b(?i:function|macro)\(",
        inline_tests=r"\A",
    ),
)
_BY_ENDING = {ending: each for each in LANGUAGES for ending in each.endings.split()}


def language_of(path: str) -> Language | None:
    name = path.rpartition("/")[2]
    return _BY_ENDING.get("cmake" if name == "CMakeLists.txt" else name.rpartition(".")[2].lower())
