package fakeprovider

func contents(fields string, all ...string) string {
	return `{` + fields + `"contents":` + list(all...) + `}`
}

const (
	asks      = `{"role":"user","parts":[{"text":"hi"}]}`
	says      = `{"role":"model","parts":[{"text":"ok"}]}`
	invokes   = `{"role":"model","parts":[{"functionCall":{"name":"f","args":{}},"thoughtSignature":"c2ln"}]}`
	responds  = `{"role":"user","parts":[{"functionResponse":{"name":"f","response":{}}}]}`
	signedKey = `,"thoughtSignature":"c2ln"`
)

var contentLoop = contents("", asks, invokes, responds)

var geminiTwins = []twin{
	{"no contents", contents("", "«|"+asks+"»"), "contents is not specified"},
	{"role", edit(contentLoop, "model", "assistant"), "valid role"},
	{"no parts", edit(contentLoop, `{"text":"hi"}`, ""), "must not be empty"},
	{"empty part", edit(contentLoop, `"text":"hi"`, ""), "required oneof"},
	{"arguments", edit(contentLoop, `"args":{}`, `"args":"{}"`), "function_call"},
	{"response", edit(contentLoop, `"response":{}`, `"response":"x"`), "function_response"},
	{"call first", contents("", "«|"+asks+",»"+invokes, responds), "function call turn comes immediately after"},
	{"call after the model", contents("", asks, says+"«|,"+asks+"»", invokes, responds), "function call turn comes immediately after"},
	{"no call", contents("", asks+"«|,"+invokes+"»", responds), "function response turn comes immediately after"},
	{"no response", contents("", asks, invokes, "«"+asks+"|"+responds+"»"), "number of function response parts"},
	{"other tool", edit(contentLoop, `"f"`, `"g"`), "number of function response parts"},
	{"model last", contents("", asks, says+"«|,"+asks+"»"), "end with a user role"},
	{"no signature", edit(contentLoop, signedKey, ""), "missing a thought_signature"},
	{"no signature, in the envelope", `{"request":` + edit(contentLoop, signedKey, "") + `}`, "missing a thought_signature"},
	{
		"no signature, until the user speaks",
		contents("", asks, `{"role":"model","parts":[{"functionCall":{"name":"f"}}]}`, responds+"«|,"+says+","+asks+"»"), "missing a thought_signature",
	},
	{"moved signature", edit(contentLoop, "c2ln", signCall("g")), "Corrupted thought signature"},
	{"schema", contents(`"tools":[{"functionDeclarations":[{"name":"f","parameters«|JsonSchema»":{"additionalProperties":false}}]}],`, asks), "Cannot find field"},
	{"tool twice", contents(`"tools":[{"functionDeclarations":[{"name":"f"},{"name":"«f|g»"}]}],`, asks), "Duplicate function"},
	{"tool name", contents(`"tools":[{"functionDeclarations":[{"name":"«1|»f"}]}],`, asks), "Invalid function name"},
}
