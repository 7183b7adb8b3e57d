package redact

import "strings"

// maxGap is the most that may stand between two lines of a key's body, or
// between a fence and the body: line numbers, file names, quotes, PEM headers.
const maxGap = 200

// privateKey adds the body that follows a BEGIN fence or precedes an END fence,
// one span a line, so a key is found even when it is cut off at either end. The
// words PRIVATE KEY are at s[at], and the body starts no earlier than floor.
// It also returns the floor for the next fence.
func privateKey(spans []span, s string, floor, at int) ([]span, int) {
	after := strings.TrimPrefix(s[at+len("PRIVATE KEY"):], " BLOCK")
	if !strings.HasPrefix(after, "----") && !strings.HasPrefix(after, " ----") || floor > at {
		return spans, floor
	}
	label := max(floor, fenceLabel.skipBack(s, at))
	switch {
	case strings.HasPrefix(strings.TrimLeft(s[label:at], " "), "BEGIN "):
		return keyBody(spans, s, len(s)-len(after), false), at
	case strings.HasPrefix(strings.TrimLeft(s[label:at], " "), "END "):
		return keyBody(spans, s[:label], floor, true), at
	}
	return spans, floor
}

var (
	fenceLabel = classOf(uppers + digits + " ")
	lineEnd    = classOf("\r\n\\" + quoting)
)

// keyBody adds the lines of base64 that start at s[i], or, if atEnd, the ones
// that reach the end of s.
func keyBody(spans []span, s string, i int, atEnd bool) []span {
	first, last := len(spans), i
	for i < len(s) {
		if !atEnd && (i-last > maxGap || strings.HasPrefix(s[i:], "-END ") || strings.HasPrefix(s[i:], "-BEGIN ")) {
			break
		}
		if s[i] == '\\' && letter.has(s, i+1) {
			i += 2
			continue
		}
		end := base64Std.skip(s, i)
		for end > i && strings.HasPrefix(s[end:], `\/`) {
			end = base64Std.skip(s, end+1)
		}
		if end > i && isKeyLine(s, i, end, !atEnd || len(spans) > first) {
			if i-last > maxGap {
				spans = spans[:first]
			}
			spans, last = append(spans, span{i, end, "private-key"}), end
		}
		i = max(end, i+1)
	}
	if atEnd && len(s)-last > maxGap {
		return spans[:first]
	}
	return spans
}

// isKeyLine reports whether the base64 run s[start:end] is part of a key. A
// short one, which is a last line or a cut one, must show more than its length.
func isKeyLine(s string, start, end int, inKey bool) bool {
	run := s[start:end]
	if upper.count(run) == 0 && !strings.HasSuffix(run, "=") || letter.count(run) == 0 {
		return false
	}
	if len(run) >= 40 {
		return strings.Count(run, "/") < len(run)/10 || isRandom(run)
	}
	if len(run) >= 16 && isRandom(run) {
		return true
	}
	rest := clip(s, end)[end:]
	if !inKey || rest != "" && !lineEnd[rest[0]] && !strings.HasPrefix(rest, " -") && rest[0] != '-' {
		return false
	}
	gap, _, closed := strings.Cut(rest, "--END ")
	return len(run) >= 8 && isRandom(run) || closed && len(run) >= 4 && letter.count(gap) <= 2 ||
		len(run)%4 == 0 && strings.HasSuffix(run, "=")
}
