<?xml version="1.0" encoding="UTF-8"?>
<entity-mappings xmlns="https://jakarta.ee/xml/ns/persistence/orm" version="3.2">
  <entity class="example.jpa.Invoice" access="FIELD">
    <attributes>
      <id name="id">
        <generated-value strategy="IDENTITY"/>
      </id>
    </attributes>
  </entity>
</entity-mappings>
