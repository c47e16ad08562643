<?xml version="1.0" encoding="UTF-8"?>
<!--
  The start levels are below that of applications, so that those stop before Hotbay does. The deployer starts ahead of
  the core, which it keeps single, and of Karaf's kar service at 30, which would take the stack files. A driver starts
  after its transport, which applications then find with the device.
-->
<features xmlns="http://karaf.apache.org/xmlns/features/v1.6.0" name="hotbay-${project.version}">
  <feature name="hotbay-core" version="${project.version}" description="The API and every service that is the same for all vendors">
    <feature>scr</feature>
    <bundle start-level="70">mvn:org.apache.felix/org.apache.felix.healthcheck.api/${healthcheck.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.dlpack/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.api/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.ffm/${project.version}</bundle>
    <bundle start-level="29">mvn:dev.hotbay/dev.hotbay.deploy/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.device/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.pinned/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.collective/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.storage/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.safetensors/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.model/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.conformance/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.console/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.monitor/${project.version}</bundle>
    <!-- Karaf heeds what the bundles ask of a resolver. The core installs alone all the same, and stacks come later. -->
    <capability>dev.hotbay.driver;kind=later</capability>
    <capability>dev.hotbay.engine;kind=later</capability>
    <capability>dev.hotbay.transport;kind=shm</capability>
  </feature>

  <feature name="hotbay-host" version="${project.version}" description="The host device, and collectives over shared memory">
    <feature version="${project.version}">hotbay-core</feature>
    <bundle start-level="71">mvn:dev.hotbay/dev.hotbay.driver.host/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.collective.shm/${project.version}</bundle>
  </feature>

  <feature name="hotbay-cuda" version="${project.version}" description="NVIDIA: CUDA, NCCL and cuFile">
    <feature version="${project.version}">hotbay-core</feature>
    <bundle start-level="71">mvn:dev.hotbay/dev.hotbay.driver.cuda/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.collective.nccl/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.storage.cufile/${project.version}</bundle>
  </feature>

  <feature name="hotbay-rocm" version="${project.version}" description="AMD: HIP, RCCL and hipFile">
    <feature version="${project.version}">hotbay-core</feature>
    <bundle start-level="71">mvn:dev.hotbay/dev.hotbay.driver.rocm/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.collective.rccl/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.storage.hipfile/${project.version}</bundle>
  </feature>

  <feature name="hotbay-ascend" version="${project.version}" description="Huawei Ascend: AscendCL and HCCL">
    <feature version="${project.version}">hotbay-core</feature>
    <bundle start-level="71">mvn:dev.hotbay/dev.hotbay.driver.ascend/${project.version}</bundle>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.collective.hccl/${project.version}</bundle>
  </feature>

  <feature name="hotbay-opencl" version="${project.version}" description="OpenCL devices that have shared virtual memory">
    <feature version="${project.version}">hotbay-core</feature>
    <bundle start-level="71">mvn:dev.hotbay/dev.hotbay.driver.opencl/${project.version}</bundle>
  </feature>

  <feature name="hotbay-mpi" version="${project.version}" description="Collectives over MPI">
    <feature version="${project.version}">hotbay-core</feature>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.collective.mpi/${project.version}</bundle>
  </feature>

  <feature name="hotbay-onnx" version="${project.version}" description="ONNX models, with ONNX Runtime for Linux on x64 and aarch64">
    <feature version="${project.version}">hotbay-core</feature>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.engine.onnx/${project.version}</bundle>
  </feature>

  <feature name="hotbay-python" version="${project.version}" description="CPython in the same process, for DLPack peers">
    <feature version="${project.version}">hotbay-core</feature>
    <bundle start-level="70">mvn:dev.hotbay/dev.hotbay.python/${project.version}</bundle>
  </feature>
</features>
