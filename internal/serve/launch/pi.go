package launch

import (
	_ "embed"
	"encoding/json"
	"io"
	"net/http"
	"slices"
)

//go:embed pi.js
var piExtension []byte

// pi sets up Pi with an extension. Only Pi knows the URLs of its built-in models
// and logins, so the extension asks for each one's route. Pi has no MCP, and the
// proxy adds the tools.
func pi(c *setup) error {
	// Pi looks for these in the first place only, and they call no model.
	if len(c.args) > 0 && slices.Contains([]string{"install", "remove", "uninstall", "update", "list", "config"}, c.args[0]) {
		return nil
	}
	path, err := c.write("unelide.js", append([]byte(`const routes = "`+c.mount("route", http.HandlerFunc(c.servePiRoute))+"\";\n"), piExtension...))
	c.args = append(arguments{"--extension", path}, c.args...)
	return err
}

func (s *Server) servePiRoute(w http.ResponseWriter, r *http.Request) {
	var model struct{ API, BaseURL string }
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<16)).Decode(&model); err != nil {
		http.Error(w, "want a model's api and baseUrl", http.StatusBadRequest)
		return
	}
	base, err := s.route(model.BaseURL, baseStyle(model.API != "anthropic-messages"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, base)
}
