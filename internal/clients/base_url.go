package clients

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"github.com/pelletier/go-toml/v2"

	"github.com/unelide/unelide/internal/text/rawjson"
)

// byteOrderMark stays at the start of a settings file that is edited.
const byteOrderMark = "\ufeff"

// jsonURLAt gives a WithBaseURL for a JSON file that holds the URL under two keys.
// Only that value's bytes change.
func jsonURLAt(outer, inner string) func([]byte, string) ([]byte, error) {
	return func(file []byte, url string) ([]byte, error) {
		data := bytes.TrimSpace(bytes.TrimPrefix(file, []byte(byteOrderMark)))
		if len(data) == 0 {
			file, data = []byte("{}\n"), []byte("{}")
		}
		object, err := rawjson.ParseObject(data)
		if err != nil {
			return nil, err
		}
		holder := rawjson.AsObject(object.Get(outer)).SetText(inner, url)
		if url == "" {
			holder = holder.Delete(inner)
		}
		object = object.Set(outer, holder.Raw)
		if len(holder.Members) == 0 {
			object = object.Delete(outer)
		}
		return bytes.Replace(file, data, object.Raw, 1), nil
	}
}

var codexURLLine = regexp.MustCompile(`(?m)^openai_base_url = "http://127\.0\.0\.1:[^"]*"\r?\n?`)

// codexWithBaseURL edits the text of config.toml, which keeps its comments and order.
func codexWithBaseURL(file []byte, url string) ([]byte, error) {
	data, marked := bytes.CutPrefix(file, []byte(byteOrderMark))
	var config codexConfig
	if err := toml.Unmarshal(data, &config); err != nil {
		return nil, err
	}
	switch was := cmp.Or(config.Providers[config.Provider].BaseURL, config.OpenAIBaseURL); {
	case url == "":
		data = codexURLLine.ReplaceAll(data, nil)
	case was != "":
		setting := regexp.MustCompile(`(base_url\s*=\s*["'])` + regexp.QuoteMeta(was) + `(["'])`)
		data = setting.ReplaceAllFunc(data, func(match []byte) []byte { return bytes.Replace(match, []byte(was), []byte(url), 1) })
	case cmp.Or(config.Provider, "openai") == "openai":
		data = append(fmt.Appendf(nil, "openai_base_url = %q\n", url), data...)
	}
	if urls := codexURLs(data); url != "" && (len(urls) == 0 || urls[0] != url) {
		return nil, errors.New("give your provider a base_url there first")
	}
	if marked {
		data = append([]byte(byteOrderMark), data...)
	}
	return data, nil
}
