// For test benches: sends the lines of a file as an AXI4-Stream.
module weft_bench_source #(
    parameter WIDTH = 8,
    parameter BEATS = 1,
    parameter FILE = "",
    parameter SEED = 1
) (
    input  wire             clock,
    input  wire             restart,
    input  wire             stalls,
    output reg  [WIDTH-1:0] tdata,
    output reg              tvalid,
    input  wire             tready
);
  reg [WIDTH-1:0] beats[0:BEATS-1];
  initial $readmemh(FILE, beats);

  wire pauses;
  weft_bench_coin #(.SEED(SEED)) coin (.clock(clock), .heads(pauses));

  integer sent;
  wire    sends = sent < BEATS && !(stalls && pauses);
  always @(posedge clock) begin
    if (restart) begin
      sent <= 0;
      tvalid <= 1'b0;
    end else if (!tvalid || tready) begin
      tvalid <= sends;
      tdata <= sends ? beats[sent] : ~tdata;
      if (sends) sent <= sent + 1;
    end
  end
endmodule
