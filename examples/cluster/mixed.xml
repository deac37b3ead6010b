<!-- N bodies on a processor, an OpenCL device and an FPGA in each of two nodes, as Axel ran them. All sizes are 0, so
     each worker gets bodies as it comes free. The FPGA is simulated, so keep to some hundreds of bodies.
     mpirun -n 2 weft cluster mixed.xml bodies.csv -o moved.csv -->
<application name="nbody" set="steps=2">
  <module id="0" name="weft" type="io" pe="cpu"/>
  <module id="1" name="nbody" type="compute" pe="cpu"/>
  <module id="2" name="nbody" type="compute" pe="opencl"/>
  <module id="3" name="nbody" type="compute" pe="fpga"/>
  <group id="0" ofst="0" size="0">
    <worker module="0" ofst="0" size="0"/>
    <worker module="1" ofst="0" size="0"/>
    <worker module="2" ofst="0" size="0"/>
    <worker module="3" ofst="0" size="0"/>
  </group>
  <group id="1" ofst="0" size="0">
    <worker module="0" ofst="0" size="0"/>
    <worker module="1" ofst="0" size="0"/>
    <worker module="2" ofst="0" size="0"/>
    <worker module="3" ofst="0" size="0"/>
    <output id="0"/>
  </group>
</application>
