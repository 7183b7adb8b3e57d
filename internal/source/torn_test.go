package source

import (
	"slices"
	"testing"
)

func TestAWholeRecordSurvivesATornOneOnItsLine(t *testing.T) {
	const (
		first = `{"timestamp":"1","type":"meta","payload":{"id":"s"}}`
		torn  = `{"timestamp":"2","type":"item","payload":{"type":"message","content":[{"type":"text","text":"a \"{b}\", c: \\"}]}}`
		whole = `{"timestamp":"3","type":"item","payload":{"text":"} \" {\\"}}`
	)
	for cut := 1; cut < len(torn); cut++ {
		for after, want := range map[string][]string{
			"":                           {first},
			"\n" + whole:                 {first, whole},
			whole:                        {first, whole},
			whole + "\r\n" + first:       {first, whole, first},
			whole + whole + "\n" + first: {first, whole, whole, first},
		} {
			doc, err := split([]byte(first + "\n" + torn[:cut] + after))
			if err != nil {
				t.Fatal(err)
			}
			var got, damaged []string
			for _, rec := range doc.records {
				if rec.damage == "" {
					got = append(got, string(rec.raw))
				} else {
					damaged = append(damaged, string(rec.raw))
				}
			}
			if !slices.Equal(got, want) || !slices.Equal(damaged, []string{torn[:cut]}) {
				t.Fatalf("%s then %q gave %q and the damage %q, want %q", torn[:cut], after, got, damaged, want)
			}
		}
	}
}
