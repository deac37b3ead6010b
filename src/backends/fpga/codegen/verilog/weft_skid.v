// A stage of a stream with no combinational path through it. A spare register catches the beat that is on its way when
// the receiver stops.
module weft_skid #(
    parameter WIDTH = 1
) (
    input  wire             clock,
    input  wire             reset,
    input  wire [WIDTH-1:0] in,
    input  wire             in_valid,
    output wire             in_ready,
    output reg  [WIDTH-1:0] out,
    output reg              out_valid,
    input  wire             out_ready
);
  reg [WIDTH-1:0] spare;
  reg             has_spare;

  assign in_ready = !has_spare;

  always @(posedge clock) begin
    if (!has_spare) spare <= in;
    if (!out_valid || out_ready) begin
      out <= has_spare ? spare : in;
      out_valid <= has_spare || in_valid;
      has_spare <= 1'b0;
    end else if (in_valid) begin
      has_spare <= 1'b1;
    end
    if (reset) begin
      out_valid <= 1'b0;
      has_spare <= 1'b0;
    end
  end
endmodule
