import { table } from "./support.ts"

table("encodings", [
  ['base64encode("é😀")', '"string" "w6nwn5iA"'],
  [String.raw`base64decode("YW\nJj")`, '"string" "abc"'],
  ['base64decode("YQ=")', "error"],
  ['base64decode("/w==")', "error"],
  ['base64gzip("")', '"string" "H4sIAAAAAAAA/wAAAP//AQAA//8AAAAAAAAAAA=="'],
  [
    'base64gzip("to be or not to be, or not")',
    '"string" "H4sIAAAAAAAA/yrJV0hKVcgvUsjLL1EAc3SgPAAAAAD//wEAAP//BOlY6BoAAAA="',
  ],
  [
    "md5(base64gzip(jsonencode([for i in range(200) : [for j in range(200) : i * j * j % 1009]])))",
    '"string" "ec366ac8316712fe6aa8e14ee9d829e6"',
  ],
  [
    'md5(base64gzip(join("", [for i in range(1000) : base64sha512(i)])))',
    '"string" "fc737af603d6730aad2b85c573855e02"',
  ],
  ['base64gunzip(base64gzip("é"))', '"string" "é"'],
  ['base64gunzip("YWJj")', "error"],
  ['textencodebase64("aé", "UTF-16")', '"string" "/v8AYQDp"'],
  ['textencodebase64("€", "latin1")', "error"],
  ['textencodebase64("[A]", "IBM1047")', '"string" "rcG9"'],
  ['textencodebase64("ｱa日本", "ISO-2022-JP")', '"string" "GyhJMRsoQmEbJEJGfEtcGyhC"'],
  ['textencodebase64("中a~", "HZ-GB-2312")', '"string" "fntWUH59YX5+"'],
  ['textencodebase64("a", "utf8")', "error"],
  ['textdecodebase64("gA==", "windows-1252")', '"string" "€"'],
  ['textdecodebase64("YQ==", "UTF-16LE")', "error"],
  ['urlencode("a b/é*~")', '"string" "a+b%2F%C3%A9%2A~"'],
  ['urldecode("a+%C3%A9")', '"string" "a é"'],
  ['urldecode("%z")', "error"],
  ['md5("é")', '"string" "66ddcd97cfdeabb2f6fb8a999b4bc76f"'],
  ['sha1("é")', '"string" "bf15be717ac1b080b4f1c456692825891ff5073d"'],
  ['sha256("é")', '"string" "4a99557e4033c3539de2eb65472017cad5f9557f7a0625a09f1c3f6e2ba69c4c"'],
  ['substr(sha512("é"), 0, 32)', '"string" "9e2ad28633f24451bd4f3c1cb20586a2"'],
  ['base64sha256("é")', '"string" "SplVfkAzw1Od4utlRyAXytX5VX96BiWgnxw/biumnEw="'],
  ['substr(base64sha512("é"), 0, 32)', '"string" "nirShjPyRFG9TzwcsgWGohpEw67tvcAb"'],
  ['uuidv5("url", "https://example.test")', '"string" "358b5136-a785-561e-8b87-d7dacfe6c940"'],
  ['uuidv5("nope", "a")', "error"],
])

table("documents", [
  ['jsonencode({ "<" = [1e21, null, "é"] })', String.raw`"string" "{\"\\u003c\":[1000000000000000000000,null,\"é\"]}"`],
  ["can(jsonencode(1 / 0))", '"bool" false'],
  ['jsonencode([local.str]) == "{}"', '"bool" false'],
  [
    String.raw`jsondecode("{\"a\": [12345678901234567890, null]}")`,
    '["object",{"a":["tuple",["number","dynamic"]]}] {"a": [12345678901234567890, null]}',
  ],
  [String.raw`jsondecode("{\"e\\u0301\": 1}")`, "error"],
  ['jsondecode("tr ${local.str}")', '"bool" unknown'],
  [
    String.raw`csvdecode("a,b\r\n\r\n1,\"x\"\"\ny\"")`,
    String.raw`["list",["object",{"a":"string","b":"string"}]] [{"a": "1", "b": "x\"\ny"}]`,
  ],
  [String.raw`csvdecode("a\n1,2")`, "error"],
  [String.raw`csvdecode("a\nx\"y")`, "error"],
  ['csvdecode("a,a")', "error"],
  [
    'provider::terraform::encode_expr([{ a = 1, "b c" = "$${x}" }, { "for" = [] }])',
    '"string" "[{\\n  a     = 1\\n  \\"b c\\" = \\"$${x}\\"\\n  }, {\\n  for = []\\n}]"',
  ],
  [
    "provider::terraform::encode_tfvars({ a = 1, long = null, z = { k = 1 } })",
    String.raw`"string" "a    = 1\nlong = null\nz = {\n  k = 1\n}\n"`,
  ],
  ['provider::terraform::encode_tfvars({ "a b" = 1 })', "error"],
  ['provider::terraform::decode_tfvars("a = 1 + 1")', '["object",{"a":"number"}] {"a": 2}'],
  ['provider::terraform::decode_tfvars("a = b")', "error"],
])

table("yaml", [
  ["yamlencode(1)", String.raw`"string" "1\n...\n"`],
  [
    String.raw`yamlencode({ a = [1, [2], { b = {} }], c = { d = "x\ny\n" } })`,
    String.raw`"string" "\"a\":\n- 1\n- - 2\n- \"b\": {}\n\"c\":\n  \"d\": |\n    x\n    y\n"`,
  ],
  [
    String.raw`yamlencode([" a\n\n", "a \nb", "😀"])`,
    String.raw`"string" "- |2+\n   a\n\n- \"a \\nb\"\n- \"\\U0001F600\"\n"`,
  ],
  [String.raw`yamlencode({ "a\nb" = [1] })`, String.raw`"string" "? |-\n  a\n  b\n: - 1\n"`],
  [
    'yamlencode(join("  ", [for i in range(20) : "word"]))',
    String.raw`"string" "\"word  word  word  word  word  word  word  word  word  word  word  word  word  word\n  \\ word  word  word  word  word  word\"\n"`,
  ],
  [
    `yamldecode("[yes, ~, 010, 0x1F, 1_0, '1', 2001-2-3]")`,
    '["tuple",["bool","dynamic","number","number","string","string","string"]] [true, null, 10, 31, "1_0", "1", "2001-02-03T00:00:00Z"]',
  ],
  [
    String.raw`yamldecode("a:\n- 1\n-   b: 2\n    c:\n? d\n: e")`,
    '["object",{"a":["tuple",["number",["object",{"b":"number","c":"dynamic"}]]],"d":"string"}] {"a": [1, {"b": 2, "c": null}], "d": "e"}',
  ],
  [
    String.raw`yamldecode("a: [\n1,\n]\nb: \"x\ny\"")`,
    '["object",{"a":["tuple",["number"]],"b":"string"}] {"a": [1], "b": "x y"}',
  ],
  [
    String.raw`yamldecode("a: >-\n  x\n  y\n\n   z\nb: |+\n  x\n\nc: |\nd: |-\n  010")`,
    String.raw`["object",{"a":"string","b":"string","c":"string","d":"string"}] {"a": "x y\n\n z", "b": "x\n\n", "c": null, "d": "10"}`,
  ],
  [
    String.raw`yamldecode("a: &x {p: 1}\nb:\n  <<: *x\n  q: !!str 2")`,
    '["object",{"a":["object",{"p":"number"}],"b":["object",{"p":"number","q":"string"}]}] {"a": {"p": 1}, "b": {"p": 1, "q": "2"}}',
  ],
  [
    String.raw`yamldecode("\ufeff--- # c\r\non: \"\\x41\\\r\n  b\"\r\n...\r\n")`,
    '["object",{"true":"string"}] {"true": "Ab"}',
  ],
  ['yamldecode("")', "error"],
  ['yamldecode("a: b: c")', "error"],
  [String.raw`yamldecode("a:\n\tb")`, "error"],
  [String.raw`yamldecode("a\n---\nb")`, "error"],
  ['yamldecode("&x [*x]")', "error"],
  ['yamldecode("!local a")', "error"],
  ['yamldecode("[a]: b")', "error"],
])
