package clients

import "strings"

// maxNesting bounds substitutions, and shells that start shells.
const maxNesting = 8

// stage is one simple command of a shell command line.
type stage struct {
	words  []string // unquoted
	writes []string // the targets of > and >>
	input  string   // a here-document or here-string
	end    int      // the offset after its separator

	appends bool // it has a >>
	literal bool // input is a here-document in which the shell changes nothing
}

// lexer splits a command into stages. It knows enough shell to tell commands
// from their arguments and from data, and accepts any text.
type lexer struct {
	src      string
	pos      int
	stages   []*stage
	heredocs []heredoc // opened on this line, to be read after it
	gaps     []gap     // in order
}

// A gap parts two steps of the outermost command. It is empty after a
// separator, or else a comment or the text of here-documents.
type gap struct {
	start, end int
	heredoc    bool
}

// noteGap notes one from start to the present position.
func (l *lexer) noteGap(depth, start int, heredoc bool) {
	if depth == 0 {
		l.gaps = append(l.gaps, gap{start, l.pos, heredoc})
	}
}

type heredoc struct {
	stage     *stage
	delimiter string
}

// split gives the stages of command, with a substitution before its user.
func split(command string) []*stage {
	l := lexer{src: command}
	l.list(0)
	return l.stages
}

// list reads stages up to the end, or to the ")" that closes a substitution.
func (l *lexer) list(depth int) {
	s, groups := &stage{}, 0
	finish := func() {
		if len(s.words)+len(s.writes) > 0 {
			s.end = l.pos
			l.stages = append(l.stages, s)
			s = &stage{}
		}
	}
	defer finish()
	for l.pos < len(l.src) {
		start, rest := l.pos, l.src[l.pos:]
		switch c := rest[0]; {
		case c == ' ' || c == '\t' || c == '\r':
			l.pos++
		case hasPrefix(rest, "\\\n", "&>"):
			l.pos += 1 + strings.Count(rest[:2], "\n")
		case hasPrefix(rest, "[[ "): // within these, > compares
			s.words = append(s.words, "[["+l.through(2, "]]"))
		case hasPrefix(rest, "(( "):
			s.words = append(s.words, "(("+l.through(2, "))"))
		case c == '#':
			l.pos += len(firstLine(rest))
			l.noteGap(depth, start, false)
		case c == '<' || c == '>' || isDigit(c) && hasPrefix(rest[1:], ">"):
			l.redirect(s, depth)
		case strings.IndexByte("\n;|&()", c) >= 0:
			l.pos++
			if hasPrefix(rest, "&&", "||") {
				l.pos++
			}
			finish()
			switch {
			case c == '\n':
				l.readHeredocs()
				l.noteGap(depth, start, l.pos > start+1)
			case hasPrefix(rest, ";", "&&", "||"):
				l.noteGap(depth, l.pos, false)
			case c == '(':
				groups++
			case c == ')' && groups == 0 && depth > 0:
				return
			case c == ')':
				groups = max(0, groups-1)
			}
		default:
			s.words = append(s.words, l.word(depth))
		}
	}
}

func (l *lexer) redirect(s *stage, depth int) {
	l.pos += len(leading(l.src[l.pos:], isDigit))
	op := leading(l.src[l.pos:], func(c byte) bool { return c == '<' || c == '>' })
	l.pos += len(op)
	if rest := l.src[l.pos:]; hasPrefix(rest, "&") {
		op = "&" // a copy of a descriptor
		l.pos++
	} else if op == "<<" && hasPrefix(rest, "-") {
		l.pos++
	}
	l.pos += len(leading(l.src[l.pos:], func(c byte) bool { return c == ' ' || c == '\t' }))
	quoted := hasPrefix(l.src[l.pos:], "'", `"`, `\`)
	switch target := l.word(depth); op {
	case "<<":
		s.literal = quoted
		l.heredocs = append(l.heredocs, heredoc{s, strings.TrimPrefix(target, `\`)})
	case "<<<":
		s.input = target
	case ">", ">>":
		s.writes, s.appends = append(s.writes, target), s.appends || op == ">>"
	}
}

func (l *lexer) readHeredocs() {
	for _, doc := range l.heredocs {
		start, end := l.pos, l.pos
		for line := range strings.Lines(l.src[start:]) {
			l.pos += len(line)
			if strings.TrimSpace(line) == doc.delimiter {
				break
			}
			end = l.pos
		}
		doc.stage.input = l.src[start:end]
	}
	l.heredocs = nil
}

func (l *lexer) word(depth int) string {
	var out strings.Builder
	quoted := false
	for l.pos < len(l.src) {
		rest := l.src[l.pos:]
		switch c := rest[0]; {
		case c == '"':
			quoted = !quoted
			l.pos++
		case c == '\\' && len(rest) > 1 && !isLetter(rest[1]) && !isDigit(rest[1]): // Windows paths keep theirs
			if rest[1] != '\n' {
				out.WriteByte(rest[1])
			}
			l.pos += 2
		case hasPrefix(rest, "$(("):
			out.WriteString("$((" + l.through(3, "))") + "))")
		case hasPrefix(rest, "$(") && depth < maxNesting:
			out.WriteString(l.substitute(depth))
		case !quoted && hasPrefix(rest, "@'\n", "@\"\n", "@'\r\n", "@\"\r\n"): // a PowerShell here-string
			out.WriteString(strings.TrimSpace(l.through(2, "\n"+rest[1:2]+"@")))
		case !quoted && hasPrefix(rest, "$'"):
			text, n := scriptString(rest[1:])
			out.WriteString(text)
			l.pos += 1 + n
		case !quoted && c == '\'':
			out.WriteString(l.through(1, "'"))
		case !quoted && strings.IndexByte(" \t\r\n;|&()<>", c) >= 0:
			return out.String()
		default:
			out.WriteByte(c)
			l.pos++
		}
	}
	return out.String()
}

// through skips an opening of n bytes and gives the text up to closing.
func (l *lexer) through(n int, closing string) string {
	text, rest, _ := strings.Cut(l.src[l.pos+n:], closing)
	l.pos = len(l.src) - len(rest)
	return text
}

// substitute reads $(…). Only the output of cat with a here-document is known.
func (l *lexer) substitute(depth int) string {
	l.pos += len("$(")
	first := len(l.stages)
	l.list(depth + 1)
	if inner := l.stages[first:]; len(inner) == 1 && inner[0].input != "" && len(inner[0].words) == 1 && inner[0].words[0] == "cat" {
		return inner[0].input
	}
	return "$(…)"
}

// quoteWords writes an argument vector as a command line.
func quoteWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\r\n;|&()<>'\"\\$#") {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}
