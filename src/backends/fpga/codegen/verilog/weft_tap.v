// `out` is `in` as it was DEPTH enabled cycles ago.
module weft_tap #(
    parameter WIDTH = 1,
    parameter DEPTH = 1
) (
    input  wire             clock,
    input  wire             enable,
    input  wire [WIDTH-1:0] in,
    output wire [WIDTH-1:0] out
);
  generate
    if (DEPTH < 4 || WIDTH * DEPTH <= 128) begin : shifted
      reg  [WIDTH*DEPTH-1:0]     stages;
      wire [WIDTH*(DEPTH+1)-1:0] chain = {stages, in};
      always @(posedge clock) if (enable) stages <= chain[WIDTH*DEPTH-1:0];
      assign out = chain[WIDTH*DEPTH+:WIDTH];
    end else begin : circular
      localparam BITS = $clog2(DEPTH - 1);
      localparam integer LAST = DEPTH - 2;
      reg [WIDTH-1:0] cells[0:LAST];
      reg [WIDTH-1:0] oldest;
      reg [BITS-1:0]  at = 0;
      always @(posedge clock) begin
        if (enable) begin
          oldest <= cells[at];
          cells[at] <= in;
          at <= at == LAST[BITS-1:0] ? {BITS{1'b0}} : at + 1'b1;
        end
      end
      assign out = oldest;
    end
  endgenerate
endmodule
