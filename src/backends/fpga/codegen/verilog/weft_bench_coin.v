// For test benches: true in about one cycle of three, the same in every simulator.
module weft_bench_coin #(
    parameter SEED = 0
) (
    input  wire clock,
    output wire heads
);
  reg [31:0] state = SEED * 32'h9e3779b9;
  always @(posedge clock) state <= state * 32'd1664525 + 32'd1013904223;
  assign heads = state < 32'h55555555;
endmodule
