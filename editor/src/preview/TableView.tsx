import type {Table} from "../server/types";
import {formatNumber} from "./usePreview";

export function TableView({table: {rows, columns, all_rows}}: {table: Table}) {
  return (
    <div className="values" tabIndex={0}>
      <table>
        {columns.length > 0 && (
          <thead>
            <tr>
              {["row", ...columns].map((name, index) => (
                <th key={index} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
        )}
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>
              <th scope="row">{index}</th>
              {row.map((value, column) => (
                <td key={column}>{formatNumber(value, column === 0 && columns.length > 1 ? 9 : 6)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {all_rows > rows.length && <p className="hint">and {all_rows - rows.length} more rows</p>}
    </div>
  );
}
