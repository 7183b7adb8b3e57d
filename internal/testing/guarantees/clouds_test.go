package guarantees

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"
)

// clouds are Anthropic's messages at other routes. Only what is around the
// messages differs, so the quick tests run them under one condition.
var clouds = []format{
	onCloud("bedrock", `"anthropic_version":"bedrock-2023-05-31",`, "/model/us.anthropic.claude-opus-5-6-v1:0", "/invoke", "/invoke-with-response-stream"),
	onCloud("vertex", `"anthropic_version":"vertex-2023-10-16",`, "/v1/projects/p/locations/global/publishers/anthropic/models/claude-opus-5-6", ":rawPredict", ":streamRawPredict"),
}

func onCloud(cloud, version, model, whole, streamed string) format {
	f := anthropic
	f.cloud = cloud
	f.request = func(c call) (string, string) {
		_, body := anthropic.request(c)
		body = strings.Replace(body, `"model":"claude-opus-5-6",`, version, 1)
		if cloud == "bedrock" {
			body = strings.Replace(body, fmt.Sprintf(`"stream":%t,`, c.streamed), "", 1)
		}
		return model + when(c.streamed, streamed) + when(!c.streamed, whole), body
	}
	return f
}

// frameData reads AWS's event stream, up to any frame that is damaged.
func frameData(stream string) (events []gjson.Result) {
	for source := strings.NewReader(stream); ; {
		frame, err := eventstream.NewDecoder().Decode(source, nil)
		if err != nil {
			return events
		}
		if chunk, err := base64.StdEncoding.DecodeString(gjson.GetBytes(frame.Payload, "bytes").Str); err == nil && len(chunk) > 0 {
			frame.Payload = chunk
		}
		events = append(events, gjson.ParseBytes(frame.Payload))
	}
}
