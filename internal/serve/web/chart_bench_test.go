package web

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/unelide/unelide/internal/testing/testenv"
)

// chartBaseline is the release whose chart is the baseline.
const chartBaseline = "dfb8959"

// BenchmarkChart times whole `unelide ui` processes, of the baseline and of this
// tree, from their start until the page of 25,000 simulated requests has its chart.
func BenchmarkChart(b *testing.B) {
	history := filepath.Join(b.TempDir(), "history.json")
	if err := os.WriteFile(history, []byte("["+messages(25_000, "")+"]"), 0o600); err != nil {
		b.Fatal(err)
	}
	baseline, current := testenv.BinaryAt(b, chartBaseline), testenv.Binary(b)
	for b.Loop() {
		baseWall, baseCPU := timeChart(b, baseline, history)
		wall, cpu := timeChart(b, current, history)
		b.ReportMetric(baseWall/wall, "×faster")
		b.ReportMetric(baseCPU/cpu, "×less-cpu")
		b.ReportMetric(cpu, "cpu-s")
		b.ReportMetric(baseCPU, "baseline-cpu-s")
	}
}

func timeChart(b *testing.B, binary, history string) (wallSeconds, cpuSeconds float64) {
	env := []string{"HOME=" + b.TempDir()}
	load, ui := exec.Command(binary, "import", history), exec.Command(binary, "ui", "--listen", "127.0.0.1:0")
	load.Env, ui.Env = env, env
	imported, err := load.CombinedOutput()
	session := regexp.MustCompile(`session (\w+):`).FindSubmatch(imported)
	if err != nil || session == nil {
		b.Fatalf("import: %v: %s", err, imported)
	}

	start := time.Now()
	stdout, err := ui.StdoutPipe()
	if err == nil {
		err = ui.Start()
	}
	if err != nil {
		b.Fatal(err)
	}
	defer ui.Process.Kill() //nolint:errcheck // It has ended, unless the benchmark failed.
	address, _ := bufio.NewReader(stdout).ReadString('\n')
	address = strings.Replace(strings.TrimSpace(address), "?", "session?id="+string(session[1])+"&", 1)
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, address, nil)
	if err != nil {
		b.Fatal(err)
	}
	request.Header.Set("X-Refresh", "1") // wait for the simulation
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	if page, err := io.ReadAll(response.Body); !strings.Contains(string(page), `data-requests="25001"`) {
		b.Fatalf("the page has no chart of every request (error %v):\n%.1000s", err, page)
	}
	wall := time.Since(start)
	_ = ui.Process.Kill()
	_ = ui.Wait()
	return wall.Seconds(), (ui.ProcessState.UserTime() + ui.ProcessState.SystemTime()).Seconds()
}
