package store

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
)

// pumpMessages lifts each row of a real pump rig's data with the default template.
func pumpMessages(t *testing.T) (messages []message.Message) {
	file := must(os.Open(testenv.Shared(t, "plant/series_skab_valve1.csv")))
	defer file.Close()
	table := csv.NewReader(file)
	table.Comma = ';'
	rows := must(table.ReadAll())

	var report config.Report
	const rules = `rules: [{match: "plant/{machine}#/{signal}", set: {name: "{machine}/{signal}", asset: "line1/{machine}", property: "{signal}"}}]`
	m := mapping.Load(mapping.Setup{
		Site: "line1", Base: "https://plant.example/", Vocabulary: "https://plant.example/",
		Sources: []string{"sensors"}, Options: config.Parse("gateway.yaml", rules, &report), Report: &report,
	})
	check(t, report.Err())
	lifter := mapping.NewLifter("sensors", m, mapping.NewNames(map[string][]byte{}, func(string, []byte) {}), func(string, error) {})
	delay := rand.New(rand.NewPCG(1, 1))
	for _, row := range rows[1:] {
		at := must(time.Parse(time.DateTime, row[0]))
		var readings []tag.Reading
		for i := 1; i <= 8; i++ {
			readings = append(readings, tag.Reading{Address: "plant/pump#/" + rows[0][i], Value: tag.Float64(must(strconv.ParseFloat(row[i], 64))), Time: at})
		}
		received := at.UnixNano() + (2000+delay.Int64N(50_000))*1000
		lifted, _ := lifter.Lift(nil, readings, &mapping.Arrival{Received: received})
		messages = append(messages, message.Message{Source: "sensors", Received: received, Readings: lifted})
	}
	return messages
}

func TestPumpDataTakesAtMost12BytesAReading(t *testing.T) {
	const readings = 1147 * 8
	messages := pumpMessages(t)
	for _, rows := range []int{1, 10, 100} {
		t.Run(fmt.Sprint(rows, " rows a commit"), func(t *testing.T) {
			t.Parallel()
			o := options(t.TempDir())
			o.MaxSize = 1 << 30
			l := start(t, o).Log("plant")
			for commit := range slices.Chunk(messages, rows) {
				put(t, l, commit...)
			}
			same := 0
			for m, err := range l.Messages(0) {
				if check(t, err); slices.Equal(m.Expand(), messages[m.ID.Offset].Expand()) && m.Received == messages[m.ID.Offset].Received {
					same += len(m.Readings)
				}
			}
			each := float64(sizeOf(filesLike(o.Dir, "*"))) / readings
			if t.Logf("%.2f bytes a reading", each); each > 12 || same != readings {
				t.Errorf("%d of %d readings came back unchanged, at %.2f bytes each", same, readings, each)
			}
		})
	}
}
