import {usePolled} from "../server/hooks";
import type {Device} from "../server/types";

function DeviceRow({device}: {device: Device}) {
  return (
    <tr>
      <th scope="row">{device.name}</th>
      <td>
        <span className={device.available ? "state done" : "state"}>
          {device.available ? "available" : "unavailable"}
        </span>
      </td>
      <td>{device.description}</td>
      <td>{device.running}</td>
      <td>{device.queued}</td>
    </tr>
  );
}

export function DevicesPage() {
  const {value: devices, error} = usePolled<Device[]>("devices", 2000);
  return (
    <main className="page">
      <h1>Devices</h1>
      {error && <p className="failure">{error}</p>}
      {!devices && !error && <p className="hint">Loading…</p>}
      {devices && (
        <table className="devices">
          <thead>
            <tr>
              {["Name", "State", "Description", "Running", "Queued"].map((title) => (
                <th key={title}>{title}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {devices.map((device) => (
              <DeviceRow key={device.name} device={device} />
            ))}
          </tbody>
        </table>
      )}
    </main>
  );
}
