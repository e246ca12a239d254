package importer_test

import (
	"testing"

	"github.com/taglift/taglift/internal/testenv"
)

func TestSamples(t *testing.T) {
	const byName = "node=ns=2;s={name}"
	for _, c := range []struct {
		file, asks, answers string
		counts              [4]int
		rows                [][]string
	}{
		{
			"kepware_api_modbus_4xxxx.csv", "base byte-order device.ModbusDevice device.ModbusDevice1 type.5 type.8",
			"base=40001 type.8=float32 type.5=uint16 byte-order=CDAB device.ModbusDevice=1 device.ModbusDevice1=2", [4]int{16, 0, 0, 0},
			[][]string{
				{"address=1/hr:0", "name=s/ModbusDevice/Temperature", "datatype=float32"},
				{"address=1/hr:26", "name=s/ModbusDevice/BadCount", "datatype=uint16"},
				{"address=2/hr:26", "name=s/ModbusDevice1/BadCount"},
			},
		},
		{
			"ignition_udt_export.json", "node", byName, [4]int{29, 0, 0, 4},
			[][]string{{"name=s/Exchange/NPEDemo/Machine1/Status/CycleTime", "datatype=float64"}},
		},
		{
			"ignition_opc_paths.json", "", "", [4]int{3, 0, 4, 2},
			[][]string{{"name=s/Conveyors/Line1/Speed", "address=ns=1;s=[SampleController]LineSpeed", "datatype=float32", "unit=ft/min"}},
		},
		{
			"modbus_growatt_input.csv", "base pairs table type.blank", "base=0 table=ir type.blank=uint16 pairs=join", [4]int{849, 0, 0, 9},
			[][]string{
				{"address=ir:0", "states=0=waiting; 1=normal; 3=fault"},
				{"address=ir:1", "datatype=uint32", "byte_order=ABCD", "scale=0.1", "unit=W"},
				{"address=ir:3", "datatype=uint16", "scale=0.1", "unit=V"},
			},
		},
		{
			"modbus_solark_holding.csv", "base byte-order offset.182 offset.91 table type.blank",
			"base=0 table=hr type.blank=uint16 byte-order=CDAB offset.91=-100 offset.others=0", [4]int{59, 0, 0, 0},
			[][]string{
				{"address=hr:3", "datatype=string", "length=5"},
				{"address=hr:63", "datatype=int32"},
				{"address=hr:79", "scale=0.01", "unit=Hz"},
				{"address=hr:91", "scale=0.1", "offset=-100", "unit=", "x_unit=C"},
				{"address=hr:194", "states=1=Open (Disconnect); 2=Closed"},
			},
		},
		{
			"modbus_srne_hex.csv", "base byte-order table type.7bit type.8smbit type.blank",
			"base=0 table=hr type.blank=uint16 type.8smbit=int8 type.7bit=skip byte-order=ABCD", [4]int{69, 0, 0, 1},
			[][]string{
				{"address=hr:257", "scale=0.1", "unit=V"},
				{"address=hr:259", "name=s/Controller temperature", "byte_order="},
				{"address=HR:259", "name=s/Battery temperature", "byte_order=BADC"},
				{"address=hr:12", "datatype=string", "length=8"},
				{"address=hr:282", "datatype=uint32"},
			},
		},
		{
			"modbus_victron_noheader.csv", "column.address column.name",
			"column.asset=1 column.name=2 column.unit=4 column.address=5 column.datatype=6 column.scale=7 " +
				"base=0 table=hr scale=divide byte-order=ABCD length=registers type.internal=skip", [4]int{944, 0, 0, 59},
			[][]string{
				{"address=hr:259", "datatype=uint16", "scale=0.01"},
				{"address=hr:265", "datatype=uint16", "scale=-0.1"},
				{"address=hr:843", "unit=%", "scale="},
				{"address=hr:29", "states=0=AC Input 1; 1=AC Input 2; 240=Disconnected", "unit="},
				{"address=hr:140", "length=8"},
			},
		},
		{
			"made_kepware.csv", "node", byName, [4]int{6, 0, 1, 0},
			[][]string{
				{"address=ns=2;s=Tank.Level", "scale=", "datatype=", "unit=%"},
				{"address=ns=2;s=Mixer.Drehzahl", "label=Rührwerk, Istwert"},
				{"x_address=K0003", "source=s", "name=s/Reserve-Energy"},
				{"x_address=K0004", "source=#s", "name=s/Reserve-Energy"},
			},
		},
		{
			"made_rockwell.csv", "node", byName, [4]int{4, 0, 0, 6},
			[][]string{
				{"name=s/KilnTemp", "label=Kiln 2 zone A, in °C", "datatype=float32"},
				{"name=s/DoorOpen", "label=Door open"},
				{"address=ns=2;s=Program:Dosing.Count", "datatype=int32"},
			},
		},
		{"made_wincc.csv", "node", byName, [4]int{2, 0, 0, 7}, [][]string{{"name=s/Band/Tempo", "label=Förderband"}, {"name=s/Band/Läuft", "datatype=bool"}}},
		{"made_tia.xml", "node", byName, [4]int{2, 0, 0, 0}, [][]string{{"name=s/iBottle", "label=Bottle present"}, {"name=s/Fill level", "datatype=float32"}}},
	} {
		t.Run(c.file, func(t *testing.T) {
			path := testenv.Shared(t, "plant/"+c.file)
			asks(t, path, "", c.asks)
			got := run(t, path, options(c.answers))
			got.counts(t, c.counts)
			for _, row := range c.rows {
				got.has(t, row...)
			}
		})
	}
}
