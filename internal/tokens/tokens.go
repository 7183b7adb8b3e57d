// Package tokens estimates how many tokens a model will count in a text.
package tokens

import "unicode/utf8"

// Estimate returns at least a token for every four characters of s.
func Estimate(s string) int { return (utf8.RuneCountInString(s) + 3) / 4 }
