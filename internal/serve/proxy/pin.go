package proxy

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

var errBadPin = errors.New("bad " + PinHeader + " header")

// pinsOf gives the messages that a request pins, out of count, as indexes from the
// end, since a briefing may be put before them. In the header each is "last", an index from 0, or a negative one that counts from the end.
func pinsOf(h http.Header, count int) (pins []int, err error) {
	for value := range strings.SplitSeq(strings.Join(h.Values(PinHeader), ","), ",") {
		value = strings.TrimSpace(value)
		if value == "" {
			continue
		}
		if value == "last" {
			value = "-1"
		}
		i, err := strconv.Atoi(value)
		if err != nil || i < -count || i >= count {
			return nil, fmt.Errorf(`%w: got %.20q, want "last" or the index of a message, from 0 to %d or from -1 back`, errBadPin, value, count-1)
		}
		pins = append(pins, (i+count)%count-count)
	}
	slices.Sort(pins)
	return slices.Compact(pins), nil
}
