package clients

import (
	"slices"
	"strings"
)

// arguments is a client's command line, without the program's name.
type arguments []string

// option is one use of a flag that takes a value.
type option struct {
	value      string
	start, end int // its place in the arguments
}

// flags gives the arguments before "--", after which all is the user's text.
func (a arguments) flags() arguments {
	if i := slices.Index(a, "--"); i >= 0 {
		return a[:i]
	}
	return a
}

func (a arguments) has(names ...string) bool {
	return slices.ContainsFunc(a.flags(), func(arg string) bool { return slices.Contains(names, arg) })
}

// find lists the uses of a flag: "--name value", "--name=value" or "-nvalue".
func (a arguments) find(names ...string) []option {
	var found []option
	flags := a.flags()
	for i := 0; i < len(flags); i++ {
		for _, name := range names {
			rest, ok := strings.CutPrefix(flags[i], name)
			switch {
			case !ok:
				continue
			case rest == "" && i+1 < len(flags):
				found = append(found, option{flags[i+1], i, i + 2})
				i++
			case rest != "" && (rest[0] == '=' || len(name) == len("-n")):
				found = append(found, option{strings.TrimPrefix(rest, "="), i, i + 1})
			default:
				continue
			}
			break
		}
	}
	return found
}

// last gives the flag's last value, or "".
func (a arguments) last(names ...string) string {
	if found := a.find(names...); len(found) > 0 {
		return found[len(found)-1].value
	}
	return ""
}

// replace gives every use of a flag a new value.
func (a arguments) replace(name, value string) {
	for _, o := range a.find(name) {
		if o.end-o.start == 1 {
			a[o.start] = name + "=" + value
		} else {
			a[o.start+1] = value
		}
	}
}

// opensWith reports whether the first argument is one of the commands.
func (a arguments) opensWith(commands ...string) bool {
	return len(a) > 0 && slices.Contains(commands, a[0])
}
