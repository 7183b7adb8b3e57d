package source

import (
	"time"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire/codec"
)

// object is a record or a part of one. Formats drift, so a member that is
// missing or of another type reads as the zero value.
type object []rawjson.Member

func parseObject(value []byte) object { return rawjson.AsObject(value).Members }

func (o object) get(key string) []byte    { return rawjson.Object{Members: o}.Get(key) }
func (o object) has(key string) bool      { return !rawjson.IsNull(o.get(key)) }
func (o object) isNull(key string) bool   { return string(o.get(key)) == "null" }
func (o object) flag(key string) bool     { return string(o.get(key)) == "true" }
func (o object) text(key string) string   { return rawjson.Unquote(o.get(key)) }
func (o object) object(key string) object { return parseObject(o.get(key)) }

// content gives the text of a member that is a string or a list of blocks.
func (o object) content(key string) string { return codec.Whole(transcript.Message, o.get(key)).Text }

func (o object) number(key string) (int, bool) { return rawjson.Int(o.get(key)) }

func (o object) time(key string) time.Time {
	if text := o.text(key); text != "" {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} { // no zone reads as UTC
			if t, err := time.Parse(layout, text); err == nil {
				return t.UTC()
			}
		}
	}
	return time.Time{}
}

// objects gives the elements of a member that is a list.
func (o object) objects(key string) []object {
	var all []object
	for _, element := range rawjson.AsArray(o.get(key)) {
		all = append(all, parseObject(element))
	}
	return all
}

// embedded reads an object that may be written as a string of JSON.
func (o object) embedded(key string) object {
	parsed, _ := rawjson.ParseObject([]byte(codec.TextOrJSON(o.get(key))))
	return parsed.Members
}
