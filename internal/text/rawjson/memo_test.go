package rawjson

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestMemoAgreesWithAFreshParseAsAListGrowsAndIsDamaged(t *testing.T) {
	const seed = 1
	random := rand.New(rand.NewPCG(seed, 0))
	var memo Memo
	list := []byte(`{"list":[{}`)
	for step := range 300 {
		text := Quote(strings.Repeat(fmt.Sprintln(step), random.IntN(600)))
		list = fmt.Appendf(list, []string{`,{"a":%s}`, ` , {"a":[%s]} `, `,%s,12`}[random.IntN(3)], text)
		whole := slices.Concat(list, []byte("]}"))
		damaged, at := bytes.Clone(whole), random.IntN(len(whole))
		damaged[at] = "\"\\\n,}7"[random.IntN(6)]
		for _, data := range [][]byte{whole, damaged, whole[:at]} {
			object, elements, sums, err := memo.ParseList(data, "list")
			wantObject, wantElements, wantErr := ParseList(data, "list")
			if fmt.Sprint(err) != fmt.Sprint(wantErr) || !reflect.DeepEqual(object, wantObject) || !reflect.DeepEqual(elements, wantElements) {
				t.Fatalf("seed %d, step %d: got %d elements and %v, want %d and %v", seed, step, len(elements), err, len(wantElements), wantErr)
			}
			if !slices.EqualFunc(elements, sums, func(e []byte, sum uint64) bool { return Fingerprint(e) == sum }) {
				t.Fatalf("seed %d, step %d: got fingerprints that are not those of the elements", seed, step)
			}
		}
	}
	whole := slices.Concat(list, []byte("]}"))
	if _, _, _, err := memo.ParseList(whole, "list"); err != nil || memo.find(whole[len(`{"list":[`):]) == nil {
		t.Errorf("got error %v or no run, want the start of the list remembered", err)
	}
}

func TestMemoForgetsOnlyWhatGoesUnused(t *testing.T) {
	var memo Memo
	list := func(n int) []byte {
		return fmt.Appendf(nil, `{"list":[{"n":%d}%s]}`, n, strings.Repeat(",{}", runBytes/3))
	}
	known := func(n int) bool { return memo.find(list(n)[len(`{"list":[`):]) != nil }
	for n := range 40 {
		if _, _, _, err := memo.ParseList(list(n), "list"); err != nil || !known(0) {
			t.Fatalf("after list %d: got error %v or lost the list in use, want it kept", n, err)
		}
	}
	if known(1) {
		t.Error("got the oldest unused list, want it forgotten")
	}
}
