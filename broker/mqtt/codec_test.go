package mqtt

import (
	"bufio"
	"bytes"
	"testing"
)

func FuzzPackets(f *testing.F) {
	var seed bytes.Buffer
	m := Message{Topic: "a", Payload: []byte("1"), QoS: 1, Properties: &Properties{ContentType: "x", User: []UserProperty{{"k", "v"}}}}
	if err := (v5{}).publish(&seed, 1, &m); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	f.Add([]byte("\x20\x06\x00\x00\x03\x21\x00\x14"))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := readPacket(bufio.NewReader(bytes.NewReader(data)), 200)
		if err != nil {
			return
		}
		for _, c := range []codec{v5{}, v311{}} {
			_, _ = c.connack(p.body) // Any answer will do, but not a panic.
			_, _ = c.answer(p.kind, p.body)
			if m, err := readPublish(c, p, 8); err == nil && (len(m.Payload) > 8 || m.Topic == "" || m.Omitted < 0) {
				t.Errorf("got %+v", m)
			}
		}
	})
}
