"""Keeps ROOT.<name> in Python true to C++ after a redefinition.

cppyy remembers what a global name first meant, and for a function even a first look-up can find a
definition that has been shadowed. A fresh namespace has no such memory, so each redefined name is
reached through one.
"""

import sys
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NoReturn

from .cling import CellFailedError, Cling
from .cpp_subject import Role
from .definitions import Definition
from .imported_names import ImportedNames

# A global in a form that cppyy can return, which a lambda or a reference to an array is not.
REACH = """template <class T> constexpr bool is_lambda() {
    const std::string_view name = __PRETTY_FUNCTION__;
    return name.find("(lambda") < name.find('<');
}
template <class T, std::size_t N> T *reach(T (&array)[N]) { return array; }
template <class T> T reach(const T &&enumerator) { return enumerator; }
template <class T> decltype(auto) reach(T &variable) {
    if constexpr (is_lambda<std::remove_const_t<T>>())
        return std::function(variable);
    else
        return variable;
}"""
# The entries are not freed, for cppyy may point to them.
UNLIST = """void unlist(const char *name) {
    auto *globals = static_cast<THashList *>(gROOT->GetListOfGlobals());
    while (TObject *entry = globals->THashList::FindObject(name))
        if (!globals->Remove(entry)) break;
}"""
FORWARD = "template <class... A> auto {1}(A &&...a) {{ return ::{0}(std::forward<A>(a)...); }}"
RENAME = "Python cannot follow this redefinition of ROOT.{}; recover: give it another name"


class Namespace:
    """One of the session's own, as it is now."""

    _bindings: "Bindings"
    _definition: Definition
    _path: str
    _getters: dict[str, Callable[[], object]]

    def __init__(self, bindings: "Bindings", definition: Definition, path: str) -> None:
        vars(self).update(_bindings=bindings, _definition=definition, _path=path, _getters={})

    def __getattr__(self, member: str) -> object:
        if member not in self._getters:
            self._getters[member] = self._bindings.member(self._definition, self._path, member)
        return self._getters[member]()

    def __setattr__(self, member: str, value: object) -> None:
        self._bindings.assign(f"{self._path}::{member}", value)


class Bindings:
    def __init__(
        self, cling: Cling, check: Callable[[str], None], note: Callable[[object, str], object]
    ) -> None:
        """`check` raises CellFailedError for a name that is stale. Each variable's value passes
        through `note`, with its name."""
        self.note = note
        self.cling = cling
        self.check = check
        self.root = cling.bridge.root
        self.facade: Any = type(self.root)
        self.scope = sys.modules["cppyy"].gbl
        self.redirected: set[str] = set()
        self.classes: dict[str, Any] = {}  # the last that Python was given of each name
        self.imports = ImportedNames(self.root, self.scope)
        self.plain_setattr = vars(self.facade)["__setattr__"]
        setattr(self.facade, "__setattr__", self._set_global)  # noqa: B010

    def is_bound(self, name: str) -> bool:
        """Has Python used this C++ name?"""
        return name in self.redirected or name in vars(self.scope) or name in vars(type(self.scope))

    @cached_property
    def unlist(self) -> Any:
        """Before a name is redefined. ROOT's list of globals loses track of one that has had
        several definitions, and then reports errors and holds dangling entries."""
        return self._declare(UNLIST).unlist

    def renew(self, name: str, definition: Definition) -> None:
        role = definition.role if name == definition.name else Role.VARIABLE
        if definition.role in (Role.MACRO, Role.OTHER):
            return
        is_code = role is not Role.VARIABLE or not definition.has_state
        if is_code:
            self.imports.outdate(name)
        if role is Role.FUNCTION:
            # Through a using-declaration, cppyy would find its earlier instances of a template.
            is_template = any(text.startswith("template") for text in definition.texts)
            copy = "\n".join(definition.texts) if is_template else f"using ::{name};"
            self._redirect(name, self._function(name, copy))
        elif role is Role.VARIABLE:
            getter = self._variable(name)
            self._redirect(name, cache(getter) if is_code else getter)
        elif role is Role.NAMESPACE:
            namespace = Namespace(self, definition, name)
            self._redirect(name, lambda: namespace)
        elif definition.types_scope:
            self._retire_class(name)
            self._redirect(name, lambda: self._class(name, definition.types_scope))
        elif self.is_bound(name):
            self._redirect(name, lambda: _refuse(TypeError(RENAME.format(name))))

    def withdraw(self, name: str) -> None:
        self.imports.outdate(name)
        self._redirect(name, lambda: _refuse(NameError(f"C++ no longer defines {name}")))

    def member(self, namespace: Definition, path: str, member: str) -> Callable[[], object]:
        name = f"{path}::{member}"
        inner = name.partition("::")[2]
        role = namespace.role_of_member(inner)
        if role is Role.NAMESPACE:
            return lambda: Namespace(self, namespace, name)
        if role is None:
            raise AttributeError(f"C++ does not define {name}")
        if role not in (Role.FUNCTION, Role.VARIABLE):
            raise TypeError(RENAME.format(name.replace("::", ".")))
        if role is Role.VARIABLE:
            return self._variable(name)
        own = [part.text for part in namespace.parts if part.key.startswith(f"{inner} ")]
        is_template = any("template" in text for text in own)
        return self._function(
            name, (FORWARD if is_template else "using ::{0};").format(name, member)
        )

    def assign(self, name: str, value: object) -> None:
        self._declare(f"void set(const decltype(::{name}) &v) {{ ::{name} = v; }}").set(value)

    def _function(self, name: str, declaration: str) -> Callable[[], object]:
        namespace = cache(lambda: self._declare(declaration))
        return lambda: getattr(namespace(), name.rpartition(":")[2])

    def _variable(self, name: str) -> Callable[[], object]:
        # Of a type that is deduced, cppyy is told a name without its namespaces.
        getter = f"{REACH}\ndecltype(reach(::{name})) get() {{ return reach(::{name}); }}"
        namespace = cache(lambda: self._declare(getter))
        return lambda: self.note(namespace().get(), name)

    def _class(self, name: str, scope: str) -> object:
        self.classes[name] = getattr(getattr(self.scope, scope), name)
        return self.classes[name]

    def _retire_class(self, name: str) -> None:
        """Its objects keep their data, and their methods refuse to run."""
        old = self.classes.pop(name, vars(self.scope).get(name))
        text = f"this is an earlier definition of {name}; recover: make the object again"
        for member, value in list(vars(old).items()) if isinstance(old, type) else ():
            if callable(value) and (member[:2] != "__" or member in ("__call__", "__init__")):
                setattr(old, member, lambda *_, **__: _refuse(TypeError(text)))

    def _declare(self, member: str) -> Any:
        name = self.cling.new_scope()
        if not self.cling.attempt(f"namespace {name} {{ {member} }}"):
            raise TypeError("C++ does not allow this use of a redefined name")
        return getattr(self.scope, name)

    def _redirect(self, name: str, get: Callable[[], object]) -> None:
        def checked(_: object) -> object:
            try:
                self.check(name)
            except CellFailedError as error:
                raise RuntimeError(error.args[1]) from None
            return self.imports.hand_out(name, get())

        self.redirected.add(name)
        member = property(checked, lambda _, value: self.assign(name, value))
        for owner in self.facade, type(self.scope):  # ROOT.name, and cppyy.gbl.name
            setattr(owner, name, member)

    def _set_global(self, name: str, value: object) -> None:
        if name in self.redirected:
            self.assign(name, value)
        else:
            self.plain_setattr(self.root, name, value)


def _refuse(error: Exception) -> NoReturn:
    raise error
