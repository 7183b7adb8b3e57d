package tokens

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/unelide/unelide/internal/testing/testenv"
)

var o200k = codec.NewO200kBase()

func exact(tb testing.TB, s string) int {
	tb.Helper()
	n, err := o200k.Count(s)
	if err != nil {
		tb.Fatal(err)
	}
	return n
}

func denseSamples() map[string]string {
	rng := rand.New(rand.NewPCG(1, 2))
	noise := make([]byte, 1500)
	for i := range noise {
		noise[i] = byte(rng.Uint32())
	}
	lines := func(line func() string) string {
		var b strings.Builder
		for range 200 {
			b.WriteString(line())
		}
		return b.String()
	}
	return map[string]string{
		"base64": base64.StdEncoding.EncodeToString(noise),
		"hex":    hex.EncodeToString(noise),
		"dump":   hex.Dump(noise),
		"digits": lines(func() string { return fmt.Sprint(rng.Uint32()) }),
		"csv":    lines(func() string { return fmt.Sprintf("%d,%.3f,%d\n", rng.IntN(9999), rng.Float64(), rng.IntN(9)) }),
		"matrix": lines(func() string { return fmt.Sprintln(rng.Perm(5)) }),
		"json":   lines(func() string { return fmt.Sprintf(`{"id":%d,"ok":true,"tags":["%x"]},`, rng.IntN(999), rng.Uint32()) }),
		"lower":  lines(func() string { return string([]byte{'a' + byte(rng.IntN(26)), 'a' + byte(rng.IntN(26))}) }),
		"upper":  lines(func() string { return string([]byte{'A' + byte(rng.IntN(26)), 'A' + byte(rng.IntN(26))}) }),
		"ascii":  lines(func() string { return string([]byte{'!' + byte(rng.IntN(94)), '!' + byte(rng.IntN(94))}) }),
		"emoji":  lines(func() string { return string(0x1F400 + rng.Int32N(0x250)) }),
		"colour": lines(func() string { return fmt.Sprintf("\x1b[3%dm✓\x1b[0m ok\n", rng.IntN(8)) }),

		"simplified":  "连接数据库时发生超时，请检查配置文件中的端口号是否正确，然后重新启动服务并查看日志里的错误信息。",
		"traditional": "連線資料庫時發生逾時，請檢查設定檔中的連接埠是否正確，然後重新啟動服務並檢視紀錄裡的錯誤訊息。",
		"japanese":    "データベースへの接続がタイムアウトしました。設定ファイルのポート番号を確認してから、サービスを再起動してください。",
		"korean":      "데이터베이스 연결 시간이 초과되었습니다. 설정 파일의 포트 번호를 확인한 뒤 서비스를 다시 시작하세요.",
		"russian":     "Истекло время ожидания базы данных. Проверьте номер порта в файле настроек и перезапустите службу.",
		"greek":       "Η σύνδεση με τη βάση δεδομένων έληξε. Ελέγξτε τον αριθμό θύρας και επανεκκινήστε την υπηρεσία.",
		"hindi":       "डेटाबेस से जुड़ने का समय समाप्त हो गया। पोर्ट संख्या जाँचें और सेवा फिर से शुरू करें।",
		"thai":        "การเชื่อมต่อฐานข้อมูลหมดเวลา โปรดตรวจสอบหมายเลขพอร์ตในแฟ้มตั้งค่า แล้วเริ่มบริการใหม่อีกครั้ง",
		"polish":      "Upłynął limit czasu połączenia z bazą danych. Sprawdź numer portu i uruchom usługę ponownie.",
	}
}

// texts gives the strings of a transcript that a model would read, which leaves
// out keys, ids and signatures: those hold no space.
func texts(tb testing.TB, path string) (all []string) {
	tb.Helper()
	f, err := os.Open(path)
	if err != nil {
		tb.Fatal(err)
	}
	defer f.Close()
	for dec := json.NewDecoder(f); ; {
		token, err := dec.Token()
		if err != nil { // the end, or a damaged line
			return all
		}
		if s, ok := token.(string); ok && strings.Contains(s, " ") {
			all = append(all, s)
		}
	}
}

func TestDenseTextIsNotUndercounted(t *testing.T) {
	for name, s := range denseSamples() {
		ratio := float64(Estimate(s)) / float64(exact(t, s))
		t.Logf("%s: %.2f", name, ratio)
		low, high := 1.0, 1.3
		switch name {
		case "simplified":
			high = 1.7 // it shares most characters with traditional text, which costs nearly twice as much
		case "thai":
			high = 1.5 // these are common words, and rarer ones cost half as much again
		}
		if ratio < low || ratio > high {
			t.Errorf("%s: got %.2f times the exact count, want %.1f to %.1f", name, ratio, low, high)
		}
	}
}

func TestSessionsAreTrackedFromAbove(t *testing.T) {
	for _, path := range testenv.Transcripts(t, "claude-code", "codex", "pi") {
		all := texts(t, path)
		if len(all) > 500 && os.Getenv("UNELIDE_EXHAUSTIVE") == "" {
			continue // the exact count of a long session takes seconds
		}
		got, want, floor := 0, 0, 0
		for _, s := range all {
			got, want = got+Estimate(s), want+exact(t, s)
			floor += (utf8.RuneCountInString(s) + 3) / 4
		}
		t.Logf("%.3f (floor %.3f) of %d: %s", float64(got)/float64(want), float64(floor)/float64(want), want, path)
		// On plain prose the floor alone is over the mark.
		if limit := max(want*120/100, floor*110/100); want > 2000 && (got < want || got > limit) {
			t.Errorf("%s: got %d, want %d to %d", path, got, want, limit)
		}
	}
}

func TestFloorAndSubadditivity(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	pieces := strings.Split("the| |\n|\t|Q|z|7|{|\"|é|語|😀|\x00|\x80|        |interesting", "|")
	text := func() (s string) {
		for range rng.IntN(6) {
			s += pieces[rng.IntN(len(pieces))]
		}
		return s
	}
	for range 200_000 {
		a, b := text(), text()
		if got, floor := Estimate(a), (utf8.RuneCountInString(a)+3)/4; got < floor {
			t.Fatalf("%q: got %d, want at least %d", a, got, floor)
		}
		if got, limit := Estimate(a+b), Estimate(a)+Estimate(b)+1; got > limit {
			t.Fatalf("%q + %q: got %d, want at most %d", a, b, got, limit)
		}
	}
}

func BenchmarkEstimate(b *testing.B) {
	s := strings.Join(texts(b, testenv.Transcripts(b, "pi")[0]), "\n")
	b.SetBytes(int64(len(s)))
	for b.Loop() {
		Estimate(s)
	}
}
