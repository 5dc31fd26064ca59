// The kinds of file, and the roles that their columns can have.

const LONG_FORM = ["variable", "value", "variable_type"];

export const KINDS = {
  logs: {
    title: "Diagnostic logs",
    needs: "train, code and start",
    roles: ["train", "code", "start", "end", "odometer_km", ...LONG_FORM, "value_from", "value_to"],
  },
  telemetry: {
    title: "Sensor readings",
    needs: "train and time",
    roles: ["train", "time", "odometer_km", ...LONG_FORM],
  },
  reports: {
    title: "Drivers’ reports",
    needs: "train, time, and text or component",
    roles: ["train", "time", "text", "component", "id", "workshop_start", "workshop_end", "delayed"],
  },
  "workshop-orders": {
    title: "Workshop orders",
    needs: "train and start",
    roles: ["train", "start", "end", "id", "line", "component", "activity", "text", "cost", "type"],
  },
  failures: { title: "Confirmed failures", needs: "train and time", roles: ["train", "time", "id", "component"] },
  trains: { title: "Train list", needs: "train", roles: ["train", "aliases", "in_service_from", "in_service_to"] },
  codes: { title: "Code list", needs: "code", roles: ["code", "system", "subsystem", "description"] },
};
