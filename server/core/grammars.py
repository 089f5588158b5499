"""What counts as a definition in each language. A capture's name is the kind.

The grammars' own tag queries also collect references, miss constants, and are slow to compile.
"""

from typing import NamedTuple


class Grammar(NamedTuple):
    package: str
    query: str
    function: str = "language"


_PYTHON = """
(function_definition) @function (class_definition) @class
(assignment left: (identifier)) @variable
"""
_SCRIPT = """
[(function_declaration) (generator_function_declaration)] @function
(class_declaration) @class (method_definition) @method
(program [(lexical_declaration (variable_declarator) @variable)
          (variable_declaration (variable_declarator) @variable)])
(export_statement (_ (variable_declarator) @variable))
(statement_block (_ (variable_declarator value: [(arrow_function) (function_expression)]) @function))
(assignment_expression right: [(arrow_function) (function_expression)]) @function
(pair key: (property_identifier) value: [(arrow_function) (function_expression)]) @method
"""
_JAVASCRIPT = _SCRIPT + "(field_definition) @field"
_TYPESCRIPT = f"""{_SCRIPT}
(function_signature) @function [(method_signature) (abstract_method_signature)] @method
(abstract_class_declaration) @class (interface_declaration) @interface (type_alias_declaration) @type
(enum_declaration) @enum [(internal_module) (module)] @module (public_field_definition) @field
"""
_GO = """
(function_declaration) @function [(method_declaration) (method_elem)] @method
[(type_spec) (type_alias)] @type [(const_spec) (var_spec)] @variable
"""
_RUST = """
[(function_item) (function_signature_item)] @function [(struct_item) (union_item)] @struct (enum_item) @enum
(trait_item) @trait (impl_item) @impl (mod_item) @module (type_item) @type (macro_definition) @macro
[(const_item) (static_item)] @variable
"""
_JAVA = """
[(class_declaration) (record_declaration)] @class (enum_declaration) @enum
[(interface_declaration) (annotation_type_declaration)] @interface
[(method_declaration) (constructor_declaration)] @method [(field_declaration) (constant_declaration)] @field
"""
_C = """
(function_definition) @function (type_definition) @type [(preproc_def) (preproc_function_def)] @macro
(declaration declarator: [(function_declarator) (pointer_declarator (function_declarator))]) @declaration
[(struct_specifier body: (_)) (union_specifier body: (_))] @struct (enum_specifier body: (_)) @enum
(translation_unit (declaration declarator: (init_declarator)) @variable)
"""
_CPP = f"""{_C}
(class_specifier body: (_)) @class (namespace_definition) @module (alias_declaration) @type
(field_declaration declarator: [(function_declarator) (_ (function_declarator))]) @declaration
"""
_C_SHARP = """
[(class_declaration) (record_declaration)] @class (struct_declaration) @struct (enum_declaration) @enum
(interface_declaration) @interface (namespace_declaration) @module (delegate_declaration) @type
[(method_declaration) (constructor_declaration)] @method (local_function_statement) @function
(property_declaration) @field (field_declaration (variable_declaration (variable_declarator) @field))
"""
_RUBY = """
[(method) (singleton_method)] @function (class) @class (module) @module
(assignment left: (constant)) @variable
"""
_PHP = """
(function_definition) @function (method_declaration) @method (class_declaration) @class
(interface_declaration) @interface (trait_declaration) @trait (enum_declaration) @enum
(const_element) @variable
"""
_LUA = """
(function_declaration) @function (field name: (identifier) value: (function_definition)) @function
(assignment_statement (expression_list . (function_definition))) @function
"""

BY_SUFFIX = {
    suffix: grammar
    for suffixes, grammar in {
        ".py .pyi .pyw": Grammar("python", _PYTHON),
        ".js .jsx .mjs .cjs": Grammar("javascript", _JAVASCRIPT),
        ".ts .mts .cts": Grammar("typescript", _TYPESCRIPT, "language_typescript"),
        ".tsx": Grammar("typescript", _TYPESCRIPT, "language_tsx"),
        ".go": Grammar("go", _GO),
        ".rs": Grammar("rust", _RUST),
        ".java": Grammar("java", _JAVA),
        ".c": Grammar("c", _C),
        # A header may be C or C++, and the C++ grammar reads both.
        ".h .cc .cpp .cxx .hh .hpp .hxx": Grammar("cpp", _CPP),
        ".cs": Grammar("c_sharp", _C_SHARP),
        ".rb .rake": Grammar("ruby", _RUBY),
        ".php": Grammar("php", _PHP, "language_php"),
        ".lua": Grammar("lua", _LUA),
    }.items()
    for suffix in suffixes.split()
}
