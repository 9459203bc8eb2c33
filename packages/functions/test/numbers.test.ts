import { table } from "./support.ts"

table("numbers", [
  ["abs(-1.5)", '"number" 1.5'],
  ["ceil(9007199254740992.5)", '"number" 9007199254740993'],
  ["floor(-0.5)", '"number" -1'],
  ['tostring(ceil(pow(1.5, 1)) / length("abc"))', '"string" "0.6666666666666666667"'],
  ['tostring(abs(-length("a")) / length("abc"))', '"string" "0.33333333333333333334"'],
  ["signum(-3)", '"number" -1'],
  ["signum(0.5)", "error"],
  ["log(1000, 10)", '"number" 2.9999999999999996'],
  ["can(log(-1, 10))", '"bool" false'],
  ["pow(2, -2.5)", '"number" 0.1767766952966369'],
  ["pow(1.1, 10)", '"number" 2.593742460100002'],
  ["pow(7, 0.3)", '"number" 1.792789962520997'],
  ['max(1, "10", 9)', '"number" 10'],
  ["min()", "error"],
  ['parseint("-zZ", 62)', '"number" -2231'],
  ['parseint("ffffffffffffffffff", 16)', '"number" 4722366482869645213695'],
  ['parseint("12", 2)', "error"],
  ["range(1, 0, -0.25)", '["list","number"] [1, 0.75, 0.5, 0.25]'],
  ["range(1025)", "error"],
  [
    'sum(["1", 0.1, 0.2])',
    '"number" 1.3000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000001',
  ],
  ["sum([1, local.num])", '"number" unknown'],
])

table("cidr", [
  ['cidrhost("010.1.2.77/24", -2)', '"string" "10.1.2.254"'],
  ['cidrhost("10.0.0.0/24", 256)', "error"],
  ['cidrhost("1:0:0:1::/112", 1)', '"string" "1:0:0:1::1"'],
  ['cidrhost("::1.2.3.4/120", 1)', '"string" "::102:301"'],
  ['cidrhost("1::2::3/64", 1)', "error"],
  ['cidrnetmask("10.0.0.0/13")', '"string" "255.248.0.0"'],
  ['cidrnetmask("fd00::/8")', "error"],
  ['cidrsubnet("172.16.0.0/12", 4, 15)', '"string" "172.31.0.0/16"'],
  ['cidrsubnet("172.16.0.0/12", 4, 16)', "error"],
  ['cidrsubnet("fd00::/32", 62, 9007199254740993)', '"string" "fd00:0:80::4:0:0/94"'],
  ['cidrsubnet("::ffff:10.0.0.0/104", 8, 1)', '"string" "10.1.0.0/16"'],
  ['cidrsubnets("10.0.0.0/16", 4, 8, 4)', '["list","string"] ["10.0.0.0/20", "10.0.16.0/24", "10.0.32.0/20"]'],
  ['cidrsubnets("10.0.0.0/16", 1, 1, 1)', "error"],
  ['cidrsubnets("0.0.0.0/0", 1)', "error"],
  ['cidrcontains("10.0.0.0/8", "10.1.0.0/16")', '"bool" true'],
  ['cidrcontains("10.0.0.0/16", "10.0.0.0/8")', '"bool" false'],
  ['cidrcontains("10.0.0.0/8", "::1")', "error"],
])

table("dates", [
  [
    `formatdate("EEEE D MMM YY, H:mm aa ZZZ 'o''c'", "2024-02-29T00:05:06-03:30")`,
    `"string" "Thursday 29 Feb 24, 12:05 am -0330 o'c"`,
  ],
  ['formatdate("YYY", "2024-02-29T00:05:06Z")', "error"],
  ['formatdate("D", "2023-02-29T00:00:00Z")', "error"],
  ['timeadd("2024-01-01T00:00:00.5+01:00", "-1h0.75s")', '"string" "2023-12-31T22:59:59+01:00"'],
  ['timeadd("2024-01-01T00:00:00Z", "1d")', "error"],
  ['timeadd("2024-01-01T00:00:00Z", "2562048h")', "error"],
  ['timecmp("2024-01-01T1:00:00+01:00", "2024-01-01T00:00:00.000000001Z")', '"number" -1'],
  ["timestamp()", '"string" unknown'],
])
