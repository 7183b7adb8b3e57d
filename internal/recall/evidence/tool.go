package evidence

import (
	"context"
	"encoding/json"
)

// Answer answers a call to history_evidence, whose arguments recall has checked.
func (s Source) Answer(ctx context.Context, arguments []byte) (string, error) {
	var req Request
	if err := json.Unmarshal(arguments, &req); err != nil {
		return "", err
	}
	answer, err := s.Ask(ctx, req)
	if err != nil {
		return "", err
	}
	return answer.Packet.Text(), nil
}
