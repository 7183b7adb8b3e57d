// Package tokens estimates how many tokens a model will count in a text,
// without a vocabulary.
package tokens

import "unicode/utf8"

// Estimate aims slightly above the o200k count of s, for prose, code and dense
// text such as base64 alike. It is never below a token for four characters, and
// Estimate(a+b) is at most Estimate(a)+Estimate(b)+1 unless the join is inside a
// character.
func Estimate(s string) int {
	sum, prev, table := 0, byte(0), pairCosts()
	for i := range len(s) {
		sum += int(table[prev][s[i]])
		prev = s[i]
	}
	n := (sum + perToken - 1) / perToken
	if 4*n >= len(s) {
		return n
	}
	return max(n, (utf8.RuneCountInString(s)+3)/4)
}
