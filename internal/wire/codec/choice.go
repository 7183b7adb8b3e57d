package codec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unelide/unelide/internal/text/rawjson"
)

// ToolChoice is what a request says about the model's next call. The zero value leaves it free.
type ToolChoice struct {
	Required bool     // the reply must hold a call
	Limited  bool     // only the tools in Names may be called
	Names    []string // there may be none
}

// Allows reports whether the model may call a tool that the request defines.
func (c ToolChoice) Allows(tool string) bool { return !c.Limited || slices.Contains(c.Names, tool) }

// ToolChoice reads "tool_choice" as any of Anthropic's and OpenAI's formats write it.
func (Common) ToolChoice(r *Request) ToolChoice {
	choice := rawjson.AsObject(r.Object.Get("tool_choice"))
	switch cmp.Or(r.Object.Text("tool_choice"), choice.Text("type")) {
	case "", "auto":
		return ToolChoice{}
	case "any", "required":
		return ToolChoice{Required: true}
	case "none":
		return ToolChoice{Limited: true}
	case "allowed_tools":
		if choice.Has("allowed_tools") {
			choice = rawjson.AsObject(choice.Get("allowed_tools"))
		}
		return ToolChoice{Required: choice.Text("mode") == "required", Limited: true, Names: AppendToolNames(nil, choice.Get("tools"))}
	}
	return ToolChoice{Required: true, Limited: true, Names: []string{definedName(choice)}}
}

// Allow adds tools to the request's list of allowed tools, if it has one. The
// client that wrote the list did not know of them.
func (r *Request) Allow(tools []Tool, name func(Tool) rawjson.Object) {
	choice := rawjson.AsObject(r.Object.Get("tool_choice"))
	if choice.Text("type") != "allowed_tools" {
		return
	}
	extend := func(holder rawjson.Object) rawjson.Object {
		list := Request{Object: holder, Tools: holder.Get("tools")}
		list.Define(tools, name)
		return list.Object
	}
	if choice.Has("allowed_tools") {
		choice = choice.Set("allowed_tools", extend(rawjson.AsObject(choice.Get("allowed_tools"))).Raw)
	} else {
		choice = extend(choice)
	}
	r.Object = r.Object.Set("tool_choice", choice.Raw)
}

// IsJSONFormat reports whether the output format at a path of keys in r asks for JSON.
func IsJSONFormat(r *Request, key string, path ...string) bool {
	return strings.HasPrefix(rawjson.Unquote(Peek(r.Object.Get(key), append(path, "type")...)), "json")
}
