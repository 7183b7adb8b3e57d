package redact

// A class is a set of bytes.
type class [256]bool

func classOf(members string) *class {
	var c class
	for i := range len(members) {
		c[members[i]] = true
	}
	return &c
}

const (
	digits  = "0123456789"
	lowers  = "abcdefghijklmnopqrstuvwxyz"
	uppers  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alnums  = digits + lowers + uppers
	quoting = "\"'`"
)

var (
	digit     = classOf(digits)
	lower     = classOf(lowers)
	upper     = classOf(uppers)
	letter    = classOf(lowers + uppers)
	alnum     = classOf(alnums)
	urlSafe   = classOf(alnums + "-_")
	dotted    = classOf(alnums + "-_.")
	base64Std = classOf(alnums + "+/=")
	blank     = classOf(" \t")
	quote     = classOf(quoting)
	backslash = classOf(`\`)
)

// has reports whether s[i] exists and is in c.
func (c *class) has(s string, i int) bool { return i >= 0 && i < len(s) && c[s[i]] }

// skip gives the end of the run of c's bytes that starts at i.
func (c *class) skip(s string, i int) int {
	for i < len(s) && c[s[i]] {
		i++
	}
	return i
}

// skipBack gives the start of the run of c's bytes that ends at i, looking at
// most one window back.
func (c *class) skipBack(s string, i int) int {
	for limit := max(0, i-window); i > limit && c[s[i-1]]; {
		i--
	}
	return i
}

// count gives how many bytes of s are in c.
func (c *class) count(s string) (n int) {
	for i := range len(s) {
		if c[s[i]] {
			n++
		}
	}
	return n
}

func (c *class) all(s string) bool { return c.skip(s, 0) == len(s) }
