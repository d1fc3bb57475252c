import { describe, expect, it } from "vitest";
import { jinjaFor, Runaway } from "../../../src/adapters/footprints/jinja.ts";
import type { File } from "../../../src/core/footprints/files.ts";

const VARIABLES = { env: "dev", net: { cidr: "10.0.0.0/16", zones: ["a", "b"] }, nothing: null, key: "cidr" };

function engine(texts: Record<string, string>, { trimBlocks = false, seconds = 60 } = {}): (name: string) => string {
  const files = Object.entries(texts).map(([path, text]): [string, File] => [
    path,
    { bytes: Buffer.from(text), kind: "file" },
  ]);
  const jinja = jinjaFor({ files: new Map(files), label: (path) => `t/${path}` }, trimBlocks, seconds);
  return (name) => {
    try {
      return jinja.session(VARIABLES, {}, (renderer) => renderer.file(name, {}));
    } catch (error) {
      return (error instanceof Runaway ? error.refusal : (error as Error)).message;
    }
  };
}

const SHARED = {
  "lib/macros":
    "{% macro tag(name, sep='-') %}{{ env }}{{ sep }}{{ name }}{% endmacro %}\n{% macro bad() %}\n{{ net.nope }}{% endmacro %}",
  "lib/quote.json": '{% macro q(x) %}"{{ x }}"{% endmacro %}{% set one = 1 %}',
  "lib/base.yaml": "a: {{ env }}\n{% block b %}{% endblock %}\n",
  "lib/zone": "{{ zone }}",
  "lib/outer": "\n{% for n in [1, 0] %}{% include 'lib/' ~ 'inner' %}{% endfor %}",
  "lib/inner": "\n\n{{ 1 // n }}",
  "lib/undefined": "\n{{ evn | upper }}",
  "lib/broken": "\n\n{% if %}",
  "lib/self": "{% include 'lib/self' %}",
};

function table(cases: [string, string][]): void {
  const render = engine({ ...SHARED, ...Object.fromEntries(cases.map(([text], at) => [`${at}.yaml`, text])) });
  it.each(cases.map(([text, expected], at) => [text, expected, at] as const))("%j", (_, expected, at) =>
    expect(render(`${at}.yaml`).replace(`t/${at}.yaml`, "it")).toBe(expected),
  );
}

describe("Jinja as it is written", () =>
  table([
    ["a: {{ env }} <{{ '&' }}>\n", "a: dev <&>\n"],
    ["\uFEFF{{ env }}\r\nb\r\n", "dev\nb\n"],
    ["\n{{ env -}} \n {", "\ndev{"],
    ["{{ net[key] }} {{ net['zones'][1] }} {{ net.zones[0] }} {{ net.zones[1:] | join }}", "10.0.0.0/16 b a b"],
    ["{{ net.cidr.split('/')[1] }} {{ env.upper() }} {{ net.get(env) or env }}", "16 DEV dev"],
    ["{{ nope | default(env) }} {{ net.nope is defined }} {{ nope is not defined }}", "dev false true"],
    ["{{ [net] | selectattr('cidr') | map(attribute='zones.1') | join }}", "b"],
    ["{{ [net] | selectattr('a', 'defined') | list }}{{ [net] | map(attribute='a', default=1) | join }}", "[]1"],
    [
      "{{ [net] | map(attribute='cdir') | join }}",
      'it:1: an item has no key cdir; allow for that with default= or the test "defined"',
    ],
    [
      "{{ [net] | rejectattr('cdir', 'eq', 1) | list }}",
      'it:1: an item has no key cdir; allow for that with default= or the test "defined"',
    ],
    ["{{ nope if nope is defined else 1.5 }}{{ 'x' if not env }}", "1.5"],
    ["{% for k, v in net.items() if k != key %}{{ loop.index }}{{ k }}{% endfor %}", "1zones"],
    ["{% set ns = namespace(n=0) %}{% for z in net.zones %}{% set ns.n = ns.n + 1 %}{% endfor %}{{ ns.n }}", "2"],
    ["{% with a = env, b = 2 %}{{ {'k': {'a': a}}['k'].a }}{{ b is divisibleby b }}{% endwith %}", "devtrue"],
    ["{% set s | upper %}{{ env }}{% endset %}{{ s }}{% filter upper %}a{% endfilter %}", "DEVA"],
    ["{% macro m(a) %}{{ caller(a) }}{% endmacro %}{% call(x) m(env) %}{{ x }}{% endcall %}", "dev"],
    ["{% raw %}${{ a.b }}{% endraw %}{# {{ c }} #}{{ '}} {{ d' }}", "${{ a.b }}}} {{ d"],
    ["{{ env is in net.zones }} {{ env not in net.zones }} {{ nothing is none }}", "false true true"],
    ["{% from 'lib/macros' import tag as t %}{{ t('a', sep=env) }}", "devdeva"],
    ["{% import 'lib/quote.json' as j %}{{ j.q(env) }}{{ j.one }}", '"dev"1'],
    ["{% extends 'lib/base.yaml' %}{% block b %}b: {{ env }}{% endblock %}", "a: dev\nb: dev\n"],
    ["{% for zone in net.zones %}{% include 'lib/zone' %}{% endfor %}{% include 'no' ignore missing %}", "ab"],
    ["{{ nothing | hcl }} {{ net | json }}", 'null {"cidr":"10.0.0.0/16","zones":["a","b"]}'],
  ]));

describe("a fault names its file, line and cause", () =>
  table([
    ["\n{{ evn }}", 'it:2: evn is undefined; did you mean "env"?'],
    ["{{ nothing }}", "it:1: nothing has no value; give it one, or write it with a filter such as hcl"],
    ["{{ net.cdir | hcl }}", "it:1: net.cdir is undefined"],
    ["{{ 'a' ~ missing }}", "it:1: missing is undefined"],
    ["{% if false %}\n{% elif missing == 'prod' %}{% endif %}", "it:2: missing is undefined"],
    ["{{ [net[missing]] | json }}", "it:1: net[missing] is undefined"],
    ["{{ env | replace('d', missing) }}", "it:1: missing is undefined"],
    ["\n{{ fail('no ' ~ env) }}", "it:2: no dev"],
    ["\n{{ net | shell }}", "it:2: shell takes text, a number, true or false, or a list of those"],
    ["\n{{ env | nope }}", "it:2: unknown filter: filter nope is unknown"],
    ["{% if env %}\na", "it:1: syntax error: unexpected end of input, expected end of block"],
    ["{% include 'lib/undefined' %}", 't/lib/undefined:2: evn is undefined; did you mean "env"?'],
    ["{% include 'lib/outer' %}", "t/lib/inner:3: invalid operation: unable to calculate 1 // 0"],
    ["{% import 'lib/undefined' as u %}", 't/lib/undefined:2: evn is undefined; did you mean "env"?'],
    ["{% include 'lib/broken' %}", "t/lib/broken:3: syntax error: unexpected end of block"],
    ["{% import 'lib/macros' as m %}{{ m.bad() }}", "t/lib/macros:3: net.nope is undefined"],
    ["{% include 'lib/self' %}", 't/lib/self:1: could not render include: error in "lib/self", or it includes itself'],
    ["{{ fail.constructor }}", "it:1: fail.constructor is undefined"],
    [
      "{% include '../outside' %}",
      'it:1: template not found: tried to include non-existing template "../outside"; name a text file from t/',
    ],
  ]));

it("trims the lines of tags when asked", () => {
  const render = engine({ a: "  {% if env %}\n  a\n  {% endif %}\nb\n  " }, { trimBlocks: true });
  expect(render("a")).toBe("  a\nb\n  ");
});

it.each([
  ["steps", "\n{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", 60, /^t\/a:2: .* steps/],
  [
    "memory",
    "{% set n = namespace(s='x') %}{% for a in range(40) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
    60,
    /^t\/a:1: .* 256 MiB/,
  ],
  [
    "time",
    "{% set s = 'x' * 999999 %}{% for a in range(9999) %}{% if s | title %}{% endif %}{% endfor %}",
    0.1,
    /seconds/,
  ],
])("stops a template that takes too much: %s", (_, text, seconds, message) => {
  expect(engine({ a: text }, { seconds })("a")).toMatch(message);
});
