import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseExactJson } from '../api/exact-json.ts';
import { BRACES, DOLLAR_BRACES, renderTemplate } from './render.ts';

const data = parseExactJson(
  '{"name":"web","n":3,"big":9007199254740993,"none":null,"list":["a","b"],"map":{"z":1,"a":{"deep":true}},"empty":[]}',
);
const render = (source) => renderTemplate(source, data, BRACES);

describe("Go's syntax", () => {
  test.each([
    ['{{ .name }} {{ .map.a.deep }} {{ $.n }} {{ .big }}', 'web true 3 9007199254740993'],
    ['{{ .missing }} {{ .missing.deeper }} {{ .constructor }}', '<no value> <no value> <no value>'],
    ['{{ .list }} {{ .map }}', '[a b] map[a:map[deep:true] z:1]'],
    ['{{ (index .map "a").deep }} {{ index .list 1 }} {{ len .list }}', 'true b 2'],
    ['a  {{- 1 -}} \r\n b {{-3}} {{- /* no }} output */ -}} c', 'a1b -3c'],
    ['{{ "a\\t\\"}}\\u00e9" }}{{ `\\n` }}', 'a\t"}}é\\n'],
    ['{{ if .empty }}a{{ else if eq .n 1 2 3 }}b{{ else }}c{{ end }}', 'b'],
    ['{{ with .none }}a{{ else with .map.a }}{{ .deep }}{{ end }}', 'true'],
    ['{{ range $k, $v := .map }}{{ $k }};{{ end }}{{ range $v := .list }}{{ $v }}{{ . }}{{ end }}', 'a;z;aabb'],
    ['{{ range .empty }}a{{ else }}none{{ end }}', 'none'],
    ['{{ range 5 }}{{ if eq . 1 }}{{ continue }}{{ end }}{{ if gt . 2 }}{{ break }}{{ end }}{{ . }}{{ end }}', '02'],
    ['{{ $x := 1 }}{{ if true }}{{ $x = 2 }}{{ $x := 3 }}{{ end }}{{ $x }}', '2'],
    ['{{ define "t" }}<{{ . }}>{{ end }}{{ template "t" .name }}{{ block "b" .n }}{{ . }}{{ end }}', '<web>3'],
    ['{{ or .none "x" }} {{ and .empty (index .empty 0) }} {{ not .n }}', 'x [] false'],
    ['{{ printf "%s-%03d %.1f %q %-3v|%%" .name .n 1.25e1 "a" 1 }} {{ print 1 2 "a" }}', 'web-003 12.5 "a" 1  |% 1 2a'],
    ['{{ printf "%.2v %q" 3.14159 .list }}', '3.1 ["a" "b"]'],
    [
      '{{ "\\101\\U0001F600\\xc3\\xa9" }} {{ 0b11 }} {{ 0o17 }} {{ -017 }} {{ -0x10 }} {{ 1_000 }}',
      'A😀é 3 15 -15 -16 1000',
    ],
    ['{{ $i := 0 }}{{ $v := 0 }}{{ range $i, $v = .list }}{{ end }}{{ $i }}{{ $v }}', '1b'],
    ['{{ range $v := .empty }}{{ else }}{{ $v }}{{ end }}', '[]'],
    ['{{ range .list }}{{ range $.empty }}{{ else }}{{ break }}{{ end }}x{{ end }}', 'xx'],
  ])('%s', (source, expected) => expect(render(source)).toBe(expected));
});

describe("Sprig's functions", () => {
  test.each([
    ['{{ .name | upper | quote }} {{ .missing | default "d" }} {{ ternary 1 2 false }}', '"WEB" d 2'],
    ['{{ .map | toJson }} {{ toJson "<" }} {{ toRawJson "<" }}', '{"a":{"deep":true},"z":1} "\\u003c" "<"'],
    ['{{ add .big 1 }} {{ div 7 2 }} {{ max 1 "5" }} {{ until 2 }}', '9007199254740994 3 5 [0 1]'],
    ['{{ join "," (append .list 1) }} {{ (split "-" "a-b")._1 }} {{ has "a" .list }}', 'a,b,1 b true'],
    ['{{ "a\\nb" | nindent 2 }}', '\n  a\n  b'],
    ['{{ trunc -2 "abc" }} {{ trimAll "$" "$a$" }} {{ replace "a" "$&" "ab" }} {{ repeat 2 "ab" }}', 'bc a $&b abab'],
    ['{{ regexReplaceAll "a(x*)b" "-ab-axxb-" "${1}W" }} {{ "a" | b64enc | b64dec }}', '-W-xxW- a'],
    ['{{ merge (dict "z" 2) .map }} {{ keys .map }} {{ hasKey .map "q" }}', 'map[a:map[deep:true] z:2] [a z] false'],
    ['{{ dict "a" .none "b" | toJson }} {{ get . "none" | toJson }}', '{"a":null,"b":""} null'],
    ['{{ dict "9" 1 "10" 2 "-" "\\u2028" | toJson }}', '{"-":"\\u2028","10":2,"9":1}'],
    ['{{ get .missing "a" }}|{{ keys .missing }}|{{ merge (dict "a" 1) .missing }}', '|[]|map[a:1]'],
    [
      '{{ int "1.5" }} {{ int "010" }} {{ int "2.0" }} {{ atoi "010" }} {{ atoi "0x1" }} {{ until -2 }}',
      '0 8 2 10 0 [0 -1]',
    ],
    ['{{ regexMatch `(?i)\\A[[:alpha:]]+\\z` "WEB" }} {{ regexFind `\\pL\\-\\Q.+\\E` "1é-.+" }}', 'true é-.+'],
    [
      '{{ regexReplaceAll "(?P<x>e)" .name "[$0${x}$1_$2$&$$]" }} {{ regexReplaceAll "(.*)" "ab" "[$1]" }}',
      'w[ee$&$]b [ab]',
    ],
    ['{{ regexMatch "^([a-z0-9]+-?)+$" (print (repeat 59 "a") ".") }}', 'false'],
  ])('%s', (source, expected) => expect(render(source)).toBe(expected));
});

describe('a missing input', () => {
  const strictly = (source) => renderTemplate(source, data, { ...BRACES, strict: true });

  test.each([
    '.map.gone',
    '.none',
    '.gone | quote',
    'index .map "gone"',
    'toJson .gone',
    'printf "%v" .gone',
    'range .gone }}{{ end',
  ])('stops {{ %s }}', (action) => expect(() => strictly(`{{ ${action} }}`)).toThrow('is not set'));

  test.each([
    ['{{ .gone | default "d" }}', 'd'],
    ['{{ if .gone }}a{{ end }}{{ with .gone }}b{{ end }}{{ or .gone "c" }}', 'c'],
    ['{{ range .gone }}a{{ else }}none{{ end }}', 'none'],
    ['{{ toJson .none }}', 'null'],
  ])('is allowed for by %s', (source, expected) => expect(strictly(source)).toBe(expected));
});

describe('refusals', () => {
  test.each([
    ['\n{{ if false }}{{ env "HOME" }}{{ end }}', 'line 2: unknown function "env"'],
    ['{{ .name ', 'the action has no }}'],
    ['{{ if .n }}', 'if has no end'],
    ['{{ end }}', 'unexpected end'],
    ['{{ index .list 2 }}', 'index: the index is out of range'],
    ['{{ .name.first }}', 'cannot read the field first of string'],
    ['{{ $x }}', 'the variable $x is not declared'],
    ['{{ range 2000 }}{{ range 2000 }}{{ end }}{{ end }}', /more than 1000000 steps|limit of 5 s/],
    ['{{ repeat 100000000 "a" }}', 'limit of 16 MiB'],
    ['{{ define "t" }}{{ template "t" }}{{ end }}{{ template "t" }}', 'more than 100 levels'],
    ['a{{ if true }}{{ break }}{{ end }}b', 'break is outside any range'],
    ['{{ range 1 }}{{ block "b" . }}{{ continue }}{{ end }}{{ end }}', 'continue is outside any range'],
    ['{{ if false }}a{{ else eq 1 2 }}b{{ end }}', 'unexpected eq after else'],
    ['{{ if true }}{{ end if }}', 'unexpected if after end'],
    ['{{ $a, $b := 1 }}', 'too many variables'],
    ['{{ print .subnet-1 }}', 'write index .map "the-key"'],
    ['{{ regexFind "\\d" "1" }}', 'line 1: \\d is no escape'],
    ['{{ eq .name }}', 'eq takes 2 or more argument(s), and got 1'],
    ['{{ .name | upper "a" }}', 'upper takes 1 argument(s), and got 2'],
    ['{{ ternary 1 2 "false" }}', 'expected a bool, and got string'],
    ['{{ slice .list 1 5 }}', 'out of range'],
    ['{{ printf "%d" .name }}', '%d needs a number, and got string'],
    ['{{ printf "%s" 1 2 }}', 'no verb for 1 of the arguments'],
    ['{{ b64dec "!" }}', 'not base64'],
    ['{{ $a := list (repeat 999 "a") }}{{ range 40 }}{{ $a = list $a $a }}{{ end }}{{ $a }}', 'limit of 16 MiB'],
    ['{{ $a := repeat 20000 "a" }}{{ replace "a" $a $a }}', 'replace: the result is larger'],
    ['{{ $d := dict }}{{ set $d "d" $d | toJson }}', 'nested more than 1000 levels'],
    ['{{ $l := list }}{{ range 99 }}{{ $l = append $l (repeat 16000000 "a") }}{{ end }}', 'more than 64 MiB'],
    ['{{ len (fromJson (printf "[%s{}]" (repeat 5000000 "{},"))) }}', 'fromJson: the text is larger than the limit'],
    ['{{ regexMatch `(?=a)` "a" }}', 'regexMatch: error parsing regexp'],
  ])('%s', (source, message) => expect(() => render(source)).toThrow(message));

  test('deep nesting', () => expect(() => render(`{{ ${'('.repeat(9999)} }}`)).toThrow('more than 100 levels'));
});

test('data is never read as a template, and plain braces stay text between dollar ones', () => {
  const property = fc.property(fc.string({ unit: fc.constantFrom('${{', '}}', '.a', '"', '\n', '$&') }), (a) => {
    expect(renderTemplate('{{ ${{ .a }} }}', { a }, DOLLAR_BRACES)).toBe(`{{ ${a} }}`);
  });
  fc.assert(property, { seed: 1 });
});

test('any sequence of tokens renders, or fails with its line', () => {
  const words = [
    '{{',
    '}}',
    '}}{{',
    ' ',
    '-',
    '.',
    '.n',
    '$',
    ':=',
    ',',
    '(',
    ')',
    '|',
    '"',
    '1',
    'if',
    'range',
    'else',
    'end',
    'len',
  ];
  const property = fc.property(fc.array(fc.constantFrom(...words), { maxLength: 12 }), (tokens) => {
    let outcome = 'line 1: rendered';
    try {
      render(`{{ ${tokens.join(' ')} }}`);
    } catch (error) {
      outcome = error.message;
    }
    expect(outcome).toMatch(/^line 1: (?!.*undefined)/);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
