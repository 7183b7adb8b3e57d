// Package goapi lists a package's API, a fact on each line, so that a change
// that could break a caller takes a line away. Its test holds the root package
// to api/go.txt.
package goapi

import (
	"fmt"
	"go/types"
	"strings"
)

// List gives the API of pkg. It includes the internal and unexported types that
// a caller can reach, as through an alias, a field or a result.
func List(pkg *types.Package) []string {
	l := lister{pkg: pkg, seen: map[*types.Named]bool{}}
	for _, name := range pkg.Scope().Names() {
		if obj := pkg.Scope().Lookup(name); obj.Exported() {
			l.object(obj)
		}
	}
	return l.lines
}

type lister struct {
	pkg   *types.Package
	seen  map[*types.Named]bool
	lines []string
}

func (l *lister) addf(format string, args ...any) {
	l.lines = append(l.lines, fmt.Sprintf(format, args...))
}

func (l *lister) object(obj types.Object) {
	switch t := l.spell(obj.Type()); obj := obj.(type) {
	case *types.Const:
		l.addf("const %s %s = %s", obj.Name(), t, obj.Val().ExactString())
	case *types.Var:
		l.addf("var %s %s", obj.Name(), t)
	case *types.Func:
		l.addf("func %s%s", obj.Name(), strings.TrimPrefix(t, "func"))
	case *types.TypeName:
		if obj.IsAlias() {
			l.addf("type %s = %s", obj.Name(), t)
		}
	}
}

// spell writes t without the names of parameters, which no caller depends on,
// and lists each of our named types that it meets.
func (l *lister) spell(t types.Type) string {
	switch t := t.(type) {
	case *types.Alias:
		if t.Obj().Pkg() != nil && l.ours(t.Obj().Pkg()) {
			return l.spell(t.Rhs())
		}
	case *types.Pointer:
		return "*" + l.spell(t.Elem())
	case *types.Slice:
		return "[]" + l.spell(t.Elem())
	case *types.Map:
		return "map[" + l.spell(t.Key()) + "]" + l.spell(t.Elem())
	case interface{ Elem() types.Type }: // an array or a channel
		l.spell(t.Elem())
	case *types.Signature:
		return strings.TrimSuffix("func"+l.typeParams(t.TypeParams())+l.tuple(t.Params(), t.Variadic())+" "+l.tuple(t.Results(), false), " ()")
	case *types.Struct:
		for f := range t.Fields() {
			l.spell(f.Type())
		}
	case *types.Named:
		for arg := range t.TypeArgs().Types() {
			l.spell(arg)
		}
		if named := t.Origin(); named.Obj().Pkg() != nil && l.ours(named.Obj().Pkg()) && !l.seen[named] {
			l.seen[named] = true
			l.named(named)
		}
	}
	return types.TypeString(t, l.qualifier)
}

func (l *lister) ours(p *types.Package) bool {
	return p == l.pkg || strings.HasPrefix(p.Path(), l.pkg.Path()+"/")
}

func (l *lister) qualifier(p *types.Package) string {
	if p == l.pkg {
		return ""
	}
	return strings.TrimPrefix(p.Path(), l.pkg.Path()+"/")
}

func (l *lister) tuple(vars *types.Tuple, variadic bool) string {
	var parts []string
	for v := range vars.Variables() {
		parts = append(parts, l.spell(v.Type()))
	}
	if last := len(parts) - 1; variadic {
		parts[last] = "..." + strings.TrimPrefix(parts[last], "[]")
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (l *lister) typeParams(params *types.TypeParamList) (text string) {
	for p := range params.TypeParams() {
		text += "[" + p.String() + " " + l.spell(p.Constraint()) + "]"
	}
	return text
}

func (l *lister) named(t *types.Named) {
	name := types.TypeString(t, l.qualifier)
	switch u := t.Underlying().(type) {
	case *types.Interface:
		// On one line, since one more method breaks those who implement it.
		var methods []string
		for m := range u.Methods() {
			methods = append(methods, m.Name()+strings.TrimPrefix(l.spell(m.Type()), "func"))
		}
		l.addf("type %s interface { %s }", name, strings.Join(methods, "; "))
		return
	case *types.Struct:
		l.addf("type %s struct", name)
		if types.Comparable(t) {
			l.addf("type %s struct, comparable", name)
		}
		for f := range u.Fields() {
			if f.Embedded() {
				l.addf("type %s struct, embedded %s", name, l.spell(f.Type()))
			} else if f.Exported() {
				l.addf("type %s struct, %s %s", name, f.Name(), l.spell(f.Type()))
			}
		}
	default:
		l.addf("type %s %s", name, l.spell(u))
	}
	onValue := types.NewMethodSet(t)
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		receiver := name
		if onValue.Lookup(m.Obj().Pkg(), m.Obj().Name()) == nil {
			receiver = "*" + name
		}
		if m.Obj().Exported() {
			l.addf("method (%s) %s%s", receiver, m.Obj().Name(), strings.TrimPrefix(l.spell(m.Type()), "func"))
		}
	}
}
