package postgres

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"time"

	"github.com/unelide/unelide/internal/transcript"
)

var second = big.NewInt(int64(time.Second))

// encode gives nil for null. A number is its digits, whatever the column's type.
func encode(arg any) ([]byte, error) {
	switch v := arg.(type) {
	case nil:
		return nil, nil
	case bool:
		if v {
			return []byte("1"), nil
		}
		return []byte("0"), nil
	case int:
		return strconv.AppendInt(nil, int64(v), 10), nil
	case int64:
		return strconv.AppendInt(nil, v, 10), nil
	case string:
		return append([]byte{}, v...), nil
	case []byte:
		if v == nil {
			v = []byte{}
		}
		return v, nil
	case []int64:
		list := []byte("{")
		for i, n := range v {
			if i > 0 {
				list = append(list, ',')
			}
			list = strconv.AppendInt(list, n, 10)
		}
		return append(list, '}'), nil
	case transcript.ID:
		if v.IsZero() {
			return nil, nil
		}
		return v[:], nil
	case time.Time:
		if v.IsZero() {
			return nil, nil
		}
		n := big.NewInt(v.Unix())
		return n.Mul(n, second).Add(n, big.NewInt(int64(v.Nanosecond()))).Append(nil, 10), nil
	}
	return nil, fmt.Errorf("cannot store a %T", arg)
}

// columns is one row as the server sent it.
type columns [][]byte

func (c columns) Bytes(i int) []byte {
	if len(c[i]) == 0 {
		return nil
	}
	return c[i]
}

func (c columns) Int64(i int) int64 {
	switch string(c[i]) {
	case "", "f":
		return 0
	case "t":
		return 1
	}
	n, _ := strconv.ParseInt(string(c[i]), 10, 64) // Anything else reads as 0, as in SQLite.
	return n
}

func (c columns) Time(i int) (time.Time, error) {
	if len(c[i]) == 0 {
		return time.Time{}, nil
	}
	n, ok := new(big.Int).SetString(string(c[i]), 10)
	if !ok {
		return time.Time{}, errors.New("a time is not a whole number")
	}
	seconds, nanoseconds := n.DivMod(n, second, new(big.Int))
	return time.Unix(seconds.Int64(), nanoseconds.Int64()).UTC(), nil
}
