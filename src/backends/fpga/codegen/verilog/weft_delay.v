// `out` is `in` as it was DEPTH cycles ago.
module weft_delay #(
    parameter WIDTH = 1,
    parameter DEPTH = 1
) (
    input  wire             clock,
    input  wire [WIDTH-1:0] in,
    output wire [WIDTH-1:0] out
);
  generate
    if (DEPTH == 0) begin : direct
      wire unused = clock;
      assign out = in;
    end else begin : delayed
      weft_tap #(.WIDTH(WIDTH), .DEPTH(DEPTH)) tap (.clock(clock), .enable(1'b1), .in(in), .out(out));
    end
  endgenerate
endmodule
