package clients

import (
	_ "embed"
	"encoding/json"
	"errors"
)

//go:embed launch_router.js
var routerScript string

// writeRouter writes a script for a client whose upstreams are known only once it
// runs. The script gets `route`, which asks for each, and `routes`, the URL that answers.
func (l *Launch) writeRouter(name, script string) (path string, err error) {
	routes := l.Serve("route", func(request []byte) (string, error) {
		var asked struct {
			BaseURL   string
			Versioned BaseStyle
		}
		if json.Unmarshal(request, &asked) != nil {
			return "", errors.New("want a baseUrl, and whether it is versioned")
		}
		return l.Route(asked.BaseURL, asked.Versioned)
	})
	return l.WriteFile(name, []byte(`const routes = "`+routes+"\";\n"+routerScript+script))
}
