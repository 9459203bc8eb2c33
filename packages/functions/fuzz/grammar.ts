/**
 * The forms that an expression of each sort takes. `<sort>` stands for an expression of that sort, or for a string in
 * one of the little languages of texts.ts, and `<sort*>` for up to three of them with commas between.
 *
 * The forms keep clear of defects that the engines share and that we do not copy: a wrong address from a negative or
 * huge number, and a wrong known result from `formatlist` or `matchkeys` when a list holds an unknown.
 * OpenTofu alone lets a missing key of an unknown object pass until apply, so that form is put in `try`.
 */
const forms = (text: string): ReadonlyArray<string> => text.trim().split(/\s*(?:\n| ; )\s*/)

const each = (names: string, args: string): string =>
  names
    .split(" ")
    .map((name) => `${name}(${args})`)
    .join(" ; ")

export const LEAVES: Readonly<Record<string, ReadonlyArray<string>>> = {
  string: forms(`<text> ; <text> ; <text> ; "a" ; "b" ; "" ; "1" ; "true"`),
  number:
    forms(`<small> ; <small> ; <small> ; <small> ; 0.5 ; -2.5 ; 0.1 ; 1.005 ; 255 ; 1234567.891 ; 1e-7 ; 1e21 ; 100
    9007199254740993 ; 18446744073709551616 ; -0 ; "3"`),
  small: forms("0 ; 0 ; 1 ; 1 ; 2 ; 2 ; 3 ; 4 ; 8 ; -1 ; -3"),
  bool: forms("true ; false"),
  strings: forms(`[<string*>] ; [<string*>] ; tolist([<string*>]) ; toset([<string*>]) ; compact([])`),
  numbers: forms(`[<number*>] ; [<number*>] ; tolist([<number*>]) ; toset([<number*>])`),
  sequence: forms(`<strings> ; <strings> ; <numbers> ; [<any*>] ; [<mapping*>] ; [<strings*>] ; [<bool*>]`),
  mapping: forms(`{} ; { a = <any> } ; { a = <string>, b = <string> } ; { b = <number>, c = <any> }
    tomap({ a = <string> }) ; tomap({ a = <number>, b = <number> }) ; { (<string>) = <any> } ; { a = <strings>, b = <strings> }`),
  key: forms(`"a" ; "a" ; "b" ; "n" ; <string>`),
  any: forms("<string> ; <string> ; <number> ; <number> ; <bool> ; <sequence> ; <mapping> ; null"),
}

/** What is not known, or not there. */
export const GAPS: Readonly<Record<string, ReadonlyArray<string>>> = {
  string: forms(`local.str ; local.str ; "id-\${local.str}" ; tostring(null) ; upper(local.str)`),
  number: forms("local.num ; local.num ; (local.bool ? 1 : 5) ; length(local.list) ; tonumber(null)"),
  bool: forms("local.bool ; local.bool ; tobool(null)"),
  strings: forms(
    `local.list ; local.set ; tolist(null) ; (true ? null : ["a"]) ; (local.bool ? tolist(["a"]) : tolist(["b", "c"]))`,
  ),
  sequence: forms("local.tup ; local.objs"),
  mapping: forms("local.map ; local.obj ; tomap(null) ; (true ? null : tomap({ a = 1 }))"),
}

export const BRANCHES: Readonly<Record<string, ReadonlyArray<string>>> = {
  string: forms(`${each("chomp lower upper title strrev trimspace base64encode urlencode", "<string>")}
    ${each("md5 sha1 sha256 sha512 base64sha256 base64sha512", "<string>")}
    ${each("trim trimprefix trimsuffix", "<string>, <string>")}
    ${each("basename dirname pathexpand abspath", "<path>")}
    ${each("file filebase64 filemd5 filesha1 filesha256 filesha512 filebase64sha256 filebase64sha512", "<file>")}
    ${each("tostring jsonencode yamlencode yamlencode provider::terraform::encode_expr", "<any>")}
    provider::terraform::encode_tfvars(<mapping>) ; yamlencode({ a = [<prose>], (<prose>) = <any> })
    base64decode(<base64>) ; base64gzip(<prose>) ; base64gunzip(base64gzip(<string>)) ; urldecode(<escaped>)
    textencodebase64(<string>, <charset>) ; textdecodebase64(<base64>, <charset>) ; uuidv5(<namespace>, <string>)
    uuid() ; timestamp() ; bcrypt(<string>) ; rsadecrypt(<base64>, <string>)
    indent(<small>, <string>) ; join(<string>, <sequence>) ; join(",", <strings*>) ; substr(<string>, <small>, <small>)
    replace(<string>, <string>, <string>) ; replace(<string>, <slashed>, <replacement>)
    format("\${<verb>}\${<numberVerb>}", <number>) ; format("\${<verb>}\${<numberVerb>}", <number>)
    format("\${<verb>}\${<otherVerb>}", <any>) ; format("id-%s%v", <string>, <any>) ; format(<string>, <any*>)
    formatdate(<layout>, <time>) ; timeadd(<time>, <duration>)
    cidrhost(<cidr>, <number> % 1e18) ; cidrnetmask(<cidr>) ; cidrsubnet(<cidr>, <small>, abs(<small>))
    "a\${<any>}" ; "\${<string>}-\${<number>}" ; "%{ if <bool> }a%{ else }\${<string>}%{ endif }"
    "%{ for k, v in <sequence> }\${k}\${v}%{ endfor }" ; coalesce(<string*>)`),
  numberVerb: forms(`"d" ; "b" ; "o" ; "x" ; "X" ; "e" ; "E" ; "f" ; "f" ; "g" ; "G" ; "v"`),
  otherVerb: forms(`"s" ; "q" ; "v" ; "v" ; "t" ; "d"`),
  number: forms(`${["+", "-", "*", "/", "%"].map((operator) => `(<number> ${operator} <number>)`).join(" ; ")}
    (-<number>) ; ${each("abs ceil floor signum", "<number>")} ; ${each("log pow", "<number>, <number>")}
    ${each("min max", "<number*>")} ; max(<numbers>...) ; sum(<numbers>) ; parseint(<digits>, <base>) ; tonumber(<any>)
    length(<any>) ; length(<string>) ; length(<sequence>) ; index(<sequence>, <any>) ; index(<strings>, <string>)
    timecmp(<time>, <time>) ; timecmp(plantimestamp(), <time>)`),
  base: forms("2 ; 10 ; 16 ; 36 ; 62 ; <number>"),
  bool: forms(`${["<", "<=", ">", ">=", "=="].map((operator) => `(<number> ${operator} <number>)`).join(" ; ")}
    (<any> == <any>) ; (<any> != null) ; (<string> == <string>) ; (<sequence> == <sequence>) ; (<mapping> != <mapping>)
    (<bool> && <bool>) ; (<bool> || <bool>) ; (!<bool>) ; ${each("alltrue anytrue", "[<bool*>]")}
    ${each("startswith endswith strcontains", "<string>, <string>")} ; ${each("can issensitive tobool", "<any>")}
    contains(<sequence>, <any>) ; contains(<strings>, <string>) ; fileexists(<file>)
    cidrcontains(<cidr>, <ip>) ; cidrcontains(<cidr>, <cidr>)`),
  strings: forms(`${each("compact sort distinct reverse tolist toset", "<strings>")} ; split(<string>, <string>)
    ${each("setunion setintersection setsubtract concat", "<strings>, <strings>")} ; keys(<mapping>)
    formatlist("%s-%v", <string>, <any>) ; formatlist("%d%s", [1, 2], <strings>) ; formatlist("%v", <sequence>) ; cidrsubnets(<cidr>, <small*>)
    fileset(<folder>, <glob>) ; [for v in <strings> : upper(v) if <bool>]`),
  numbers: forms("range(<number*>) ; range(<small>, <small>) ; [for i, v in <sequence> : i]"),
  sequence: forms(`${each("distinct flatten reverse tolist toset", "<sequence>")} ; flatten([<sequence*>])
    ${each("concat coalescelist setunion setintersection setproduct", "<sequence*>")} ; setproduct(<sequence>, <sequence>)
    setsubtract(<sequence>, <sequence>) ; chunklist(<sequence>, <small>) ; slice(<sequence>, <small>, <small>)
    slice(<sequence>, 0, 1) ; matchkeys([<any>, <any>], [<string>, <string>], ["a", 1]) ; values(<mapping>)
    regexall(<regex>, <string>) ; csvdecode(<csv>) ; <any>[*] ; [<mapping*>][*].a ; <sequence>.*.a
    [for k, v in <mapping> : [k, v]] ; [for v in <sequence> : v if v != <any>]`),
  mapping: forms(`merge(<mapping*>) ; merge(<mapping>, <mapping>) ; merge(<sequence>...) ; tomap(<mapping>)
    transpose({ a = <strings>, b = <strings> }) ; zipmap(<strings>, <sequence>) ; zipmap([<string>, <string>], [<any>, <any>])
    { for k, v in <mapping> : k => v if <bool> } ; { for v in <sequence> : v => <any>... } ; { for v in <strings> : v => v }
    provider::terraform::decode_tfvars(<tfvars>)`),
  any: forms(`${each("coalesce try", "<any*>")} ; try(<any>, <any>) ; ${each("nonsensitive ephemeralasnull", "<any>")}
    ephemeralasnull([<any>, "\${var.ephemeral}\${<string>}"]) ; element(<sequence>, <small>) ; one(<sequence>)
    lookup(<mapping>, <key>, <any>) ; lookup(<mapping>, <key>) ; <sequence>[<small>] ; try(<mapping>[<key>], 0) ; <mapping>.a
    (<bool> ? <any> : <any>) ; (<bool> ? <sequence> : <sequence>) ; (<bool> ? <mapping> : <mapping>)
    regex(<regex>, <string>) ; jsondecode(<json>) ; jsondecode(jsonencode(<any>)) ; yamldecode(yamlencode(<any>))
    yamldecode(<yaml>) ; yamldecode(<yaml>) ; yamldecode(<yaml>) ; convert(<any>, <type>)
    templatefile(<templatePath>, <mapping>) ; [for t in [<template>] : templatestring(t, <mapping>)]`),
}

export const TYPES: ReadonlyArray<string> = forms(`string ; number ; bool ; any ; list(any) ; set(string) ; map(any)
  list(number) ; tuple([string, any]) ; object({ a = string, b = optional(number, 1) }) ; list(map(string))`)
