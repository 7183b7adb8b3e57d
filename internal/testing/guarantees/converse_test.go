package guarantees

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide"
)

var converse = format{
	api: unelide.Converse,
	request: func(c call) (string, string) {
		// Like a real client, it moves a cache mark to its last message.
		messages := strings.TrimSuffix(strings.Join(c.messages, ","), "]}") + `,{"cachePoint":{"type":"default"}}]}`
		const tool = `{"toolSpec":{"name":%q,"inputSchema":{"json":{"type":"object"}}}}`
		return "/model/us.anthropic.claude-opus-5-6-v1:0/converse" + when(c.streamed, "-stream"),
			fmt.Sprintf(`{%s"system":[{"text":%s}],"toolConfig":{"tools":[`+tool+`,`+tool+`]},"messages":[%s]}`,
				when(c.thinking, `"additionalModelRequestFields":{"thinking":{"type":"adaptive"}},`), quoted(c.system), "shell", "list_tickets", messages)
	},
	user: func(text string) string { return `{"role":"user","content":[{"text":` + text + `}]}` },
	results: func(results []turn) []string {
		blocks := each(results, func(r turn) string {
			return fmt.Sprintf(`{"toolResult":{"toolUseId":%q,%s"content":[{"text":%s}]}}`, r.callID, when(r.outcome == unelide.Failed, `"status":"error",`), quoted(r.text))
		})
		return []string{`{"role":"user","content":[` + strings.Join(blocks, ",") + `]}`}
	},
	echo: func(reply gjson.Result) []string { return []string{reply.Get("output.message").Raw} },
	echoStream: func(events []gjson.Result) []string {
		var blocks parts
		for _, e := range events {
			if index := e.Get("contentBlockIndex"); index.Exists() {
				blocks.add(index, e.Get("start.toolUse"))
				blocks.add(index, e.Get(`delta.{text,toolUse.input,"thinking":reasoningContent.text,reasoningContent.signature}`))
			}
		}
		content := each(blocks, func(b map[string]string) string {
			switch {
			case b["signature"] != "":
				return fmt.Sprintf(`{"reasoningContent":{"reasoningText":{"text":%s,"signature":%q}}}`, quoted(b["thinking"]), b["signature"])
			case b["name"] != "":
				return fmt.Sprintf(`{"toolUse":{"toolUseId":%q,"name":%q,"input":%s}}`, b["toolUseId"], b["name"], b["input"])
			}
			return `{"text":` + quoted(b["text"]) + `}`
		})
		return []string{`{"role":"assistant","content":[` + strings.Join(content, ",") + `]}`}
	},
}
