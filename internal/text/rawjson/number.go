package rawjson

import (
	"bytes"
	"math"
	"strconv"
)

// Int reads a whole number however a program wrote it: 2, 2.0, 2e0 or "2".
func Int(value []byte) (n int, ok bool) {
	if IsString(value) {
		value = value[1 : len(value)-1]
	}
	text := string(bytes.TrimSpace(value))
	if text == "" {
		return 0, false
	}
	if n, err := strconv.Atoi(text); err == nil {
		return n, true
	}
	const exact = 1 << 53 // past this, a float may have been rounded
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || f != math.Trunc(f) || math.Abs(f) >= exact {
		return 0, false
	}
	return int(f), true
}
