"""What a release defines, by its own language's compiler and none of Nightdesk's code."""

import ast
import json
import subprocess

_TYPESCRIPT = """
const [compiler, ...files] = process.argv.slice(1), ts = require(compiler);
const program = ts.createProgram(files, {target: ts.ScriptTarget.ESNext, moduleResolution: 2});
const checker = program.getTypeChecker();
const found = {top: [], names: [], methods: [], members: [], imported: []};
const declares = n => ts.isFunctionDeclaration(n) || ts.isClassDeclaration(n)
  || ts.isInterfaceDeclaration(n) || ts.isTypeAliasDeclaration(n) || ts.isEnumDeclaration(n);
for (const file of files) {
  const source = program.getSourceFile(file);
  (function visit(node) {
    const name = node.name && ts.isIdentifier(node.name) && node.name.text;
    const isTop = ts.isVariableDeclaration(node) ? node.parent.parent.parent === source
      : declares(node) && node.parent === source;
    if (name && isTop) found.top.push([file, name]);
    if (name && (isTop || declares(node) || ts.isClassElement(node) || ts.isMethodSignature(node)))
      found.names.push(name);
    if (name && (ts.isImportSpecifier(node) || ts.isExportSpecifier(node))) found.imported.push([file, name]);
    if (name && ts.isMethodDeclaration(node) && ts.isClassDeclaration(node.parent) && node.parent.name)
      found.methods.push(`${node.parent.name.text}.${name}`);
    if (name && (ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node))) {
      const symbol = checker.getSymbolAtLocation(node.name);
      const statics = checker.getTypeOfSymbolAtLocation(symbol, node);
      for (const type of [checker.getDeclaredTypeOfSymbol(symbol), statics])
        for (const member of checker.getPropertiesOfType(type)) found.members.push(`${name}.${member.name}`);
    }
    ts.forEachChild(node, visit);
  })(source);
}
console.log(JSON.stringify(found));
"""
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def definitions_in(root, compiler):
    """`top` and `imported` pair files with names. `methods` are declared; `members` may be inherited too."""
    files = sorted(
        f.relative_to(root).as_posix() for f in root.glob("src/**/*") if f.suffix in (".py", ".ts")
    )
    if files[0].endswith(".py"):
        found = _python(root, files)
    else:
        command = ["node", "-e", _TYPESCRIPT, compiler.resolve(), *files]
        found = json.loads(subprocess.run(command, cwd=root, capture_output=True, check=True).stdout)
    top = sorted({(file, name) for file, name in found["top"] if not name.startswith("__")})
    methods = sorted({method for method in found["methods"] if ".__" not in method})
    return found | {"files": files, "top": top, "methods": methods}


def _python(root, files):
    found = {"top": [], "names": [], "methods": [], "members": [], "imported": []}
    own, bases = {}, {}
    for file in files:
        module = ast.parse((root / file).read_bytes())
        aliases = {a.asname or a.name: a.name for a in ast.walk(module) if isinstance(a, ast.alias)}
        found["imported"] += [[file, name] for name in aliases]
        found["top"] += [(file, name) for name in _bound(module)]
        found["names"] += _bound(module)
        for node in ast.walk(module):
            found["names"] += [node.name] if isinstance(node, (*_FUNCTIONS, ast.ClassDef)) else []
            if isinstance(node, ast.ClassDef):
                found["names"] += _bound(node)
                found["methods"] += [f"{node.name}.{m.name}" for m in node.body if isinstance(m, _FUNCTIONS)]
                stored = (
                    n for n in ast.walk(node) if isinstance(n, ast.Attribute) and type(n.ctx) is ast.Store
                )
                attributes = (n.attr for n in stored if ast.unparse(n.value) == "self")
                own.setdefault(node.name, set()).update(_bound(node), attributes)
                written = (ast.unparse(base).partition("[")[0].rpartition(".")[2] for base in node.bases)
                bases.setdefault(node.name, set()).update(aliases.get(name, name) for name in written)
    for name in own:
        family = [name]
        for member in family:
            family += bases.get(member, set()).difference(family)
        found["members"] += [f"{name}.{member}" for parent in family for member in own.get(parent, ())]
    return found


def _bound(scope):
    names = []
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            names.append(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.append(node.id)
        elif isinstance(node, ast.stmt | ast.excepthandler | ast.Tuple):
            names += _bound(node)
    return names
