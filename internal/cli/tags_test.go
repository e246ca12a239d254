package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/cli"
	"github.com/taglift/taglift/internal/demo/press"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus"
	"github.com/taglift/taglift/southbound/opcua"
)

// gatewaySays runs a command, checks its status and what it prints anywhere, and
// returns its standard output.
func gatewaySays(t *testing.T, status int, command string, wanted ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	got := cli.Main(strings.Fields(command), &stdout, &stderr, pipeline.Connectors{Sources: []southbound.Connector{modbus.Connector(), opcua.Connector()}})
	all := stdout.String() + stderr.String()
	if got != status {
		t.Fatalf("%s: status %d, want %d\n%.3000s", command, got, status, all)
	}
	for _, want := range wanted {
		if !strings.Contains(all, want) {
			t.Errorf("%s: no %q in\n%s", command, want, all)
		}
	}
	return stdout.String()
}

func writeHere(t *testing.T, name, content string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

const importSite = "version: 1\nsite: {id: a, base: \"https://a.example/\"}\nstore: {dir: data}\n"

func TestImportAsksThenPrints(t *testing.T) {
	t.Chdir(t.TempDir())
	writeHere(t, "map.csv", "Name,Register,Type,Unit\nVolts,40001,int,0.1V\nVolts,40001,int,\n")
	const command = "tags import map.csv --source meter"
	if out := gatewaySays(t, 1, command, "map.csv:2: How does", "--base 40001", "--type int=int16", "2 questions"); out != "" {
		t.Errorf("with questions open it prints %q", out)
	}
	const answered = command + " --base 40001 --type int=int16"
	table := gatewaySays(t, 0, answered, "map.csv:3: duplicate", "2 rows: 1 taken, 1 duplicate")
	if want := "source,address,name,unit,datatype,scale,x_address\nmeter,hr:0,meter/Volts,V,int16,0.1,40001\n"; table != want {
		t.Errorf("got %q", table)
	}
	writeHere(t, "tags.csv", table)
	gatewaySays(t, 0, answered+" --diff tags.csv", "Nothing would change")
	gatewaySays(t, 0, command+" --base 40000 --type int=int16 --diff tags.csv", "changed", "hr:0  hr:1")
}

func TestImportWritesEquipmentTypes(t *testing.T) {
	t.Chdir(t.TempDir())
	writeHere(t, "map.csv", "Name,Address,Type,Unit\nMeter1/Voltage,1/hr:0,u16,\nMeter1/Total,1/hr:1,u16,kWh\nMeter2/Voltage,2/hr:0,u16,\nMeter2/Total,2/hr:1,u16,kWh\n")
	const command = "tags import map.csv --source bus"
	gatewaySays(t, 0, command, "2 pieces of equipment (Meter1, Meter2) share these 2 signals: Voltage, Total")
	writeHere(t, "tags.csv", gatewaySays(t, 0, command+" --suggest --equipment types.yaml", "bus,2,bus/Meter2,"))
	types, err := os.ReadFile("types.yaml")
	if err != nil || !strings.Contains(string(types), "voltage?") {
		t.Fatalf("%s%v", types, err)
	}
	writeHere(t, "gateway.yaml", importSite+"tags: tags.csv\nsources: {bus: {type: modbus, url: \"tcp://127.0.0.1\"}}\n"+string(types))
	gatewaySays(t, 0, "check --config gateway.yaml", "4 tags")
	gatewaySays(t, 0, command+" --diff tags.csv --config gateway.yaml", "Nothing would change")
	gatewaySays(t, 1, command+" --equipment gateway.yaml", "file exists")
}

func TestImportedRegisterMapsPassCheck(t *testing.T) {
	plant := testenv.Shared(t, "plant")
	t.Chdir(t.TempDir())
	if err := os.Symlink(plant, "plant"); err != nil {
		t.Fatal(err)
	}
	writeHere(t, "gateway.yaml", importSite+"tags: tags.csv\nsources: {s: {type: modbus, url: \"tcp://127.0.0.1\"}}\n")
	for _, args := range []string{
		"kepware_api_modbus_4xxxx.csv --base 40001 --type 8=float32,5=uint16 --device ModbusDevice=1,ModbusDevice1=2",
		"modbus_growatt_input.csv --base 0 --table ir --type blank=uint16 --pairs join",
		"modbus_solark_holding.csv --base 0 --table hr --type blank=uint16 --offset 91=-100,others=0",
		"modbus_srne_hex.csv --base 0 --table hr --type blank=uint16,8smbit=int8,7bit=skip",
		"modbus_victron_noheader.csv --base 0 --table hr --column asset=1,name=2,unit=4,address=5,datatype=6,scale=7 --scale divide --length registers --type internal=skip",
	} {
		writeHere(t, "tags.csv", gatewaySays(t, 0, "tags import --source s --byte-order ABCD plant/"+args))
		gatewaySays(t, 0, "check -c gateway.yaml")
	}
}

func TestImportJoinsToAServer(t *testing.T) {
	addr := testenv.FreeAddr(t)
	stop, err := press.Start(addr)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	t.Chdir(t.TempDir())
	config := importSite + "sources: {plc: {type: opcua, url: \"opc.tcp://" + addr + "\", security: none}}\n"
	writeHere(t, "gateway.yaml", config)
	writeHere(t, "plc.csv", "Name,Address,Data Type\nOilTemp,%MD0,LReal\nGone,%MD8,Real\n")
	writeHere(t, "tags.csv", gatewaySays(t, 0, "tags import plc.csv --source plc --browse -c gateway.yaml",
		"plc,nsu=urn:plant;s=Press.OilTemp,plc/OilTemp", "plc.csv:3: unmatched"))
	writeHere(t, "gateway.yaml", config+"tags: tags.csv\n")
	gatewaySays(t, 0, "check -c gateway.yaml")
}
