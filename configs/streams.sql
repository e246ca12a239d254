-- Named in sql.yaml.

-- JSON. A record that breaks the schema becomes a dead letter.
CREATE STREAM oven (
  ts BIGINT,
  temperature FLOAT,
  door_open BOOLEAN DEFAULT false,
  zones ARRAY(STRUCT(name STRING, power FLOAT))
) WITH (DATASOURCE="plant/oven", TIMESTAMP="ts", STRICT_VALIDATION="true", VERSION="2026-01-01");

-- Lines such as 31.01.2026 08:00:00;000417;12.5
CREATE STREAM scale (weighed DATETIME, lot STRING, kg FLOAT)
WITH (DATASOURCE="plant/scale", CONF_KEY="old_broker", FORMAT="delimited", DELIMITER=";",
      TIMESTAMP="weighed", TIMESTAMP_FORMAT="dd.MM.yyyy HH:mm:ss", EXTRA='{"time": {"zone": "Europe/Berlin"}}');

-- The message Reading of pump.proto gives the columns.
CREATE STREAM pumps () WITH (DATASOURCE="plant/pumps/+", FORMAT="protobuf", SCHEMAID="pump.Reading");

-- In a full store, old pictures give way.
CREATE STREAM camera (image BYTEA) WITH (DATASOURCE="plant/camera", FORMAT="binary", BUFFER_FULL_POLICY="dropOldest");
